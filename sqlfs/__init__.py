"""Feature selection that runs where the data lives."""
