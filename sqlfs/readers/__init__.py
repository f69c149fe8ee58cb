"""Readers turn a data file into a typed table."""

from sqlfs.readers.formats import read_file
from sqlfs.readers.options import ReadOptions

__all__ = ["ReadOptions", "read_file"]
