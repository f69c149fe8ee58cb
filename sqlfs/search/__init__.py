"""Searches over subsets. They are handed functions that measure, and know no SQL."""
