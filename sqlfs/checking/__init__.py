"""Holds a table's rows against those of a stored run, and the run's model against their target."""
