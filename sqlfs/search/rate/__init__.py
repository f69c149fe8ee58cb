"""The searches that go by the inconsistency rate alone."""
