"""Measures what a search found, and puts it into the fields and words of a result."""
