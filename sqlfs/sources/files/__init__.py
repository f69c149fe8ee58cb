"""Readers turn data files into a typed table."""

from sqlfs.sources.files.formats import read_file

__all__ = ["read_file"]
