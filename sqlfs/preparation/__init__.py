"""From a table with any names and types to a work table of non-null codes."""
