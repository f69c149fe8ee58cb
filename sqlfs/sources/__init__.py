"""Paths, frames and connections, opened as a table."""
