"""The public functions. Each picks the engine and owns its run from start to end."""
