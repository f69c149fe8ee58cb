"""Readers turn a data file into a typed table."""

from sqlfs.readers.formats import read_file
from sqlfs.readers.options import ReadOptions
from sqlfs.readers.parquet import PARQUET_SUFFIXES

__all__ = ["PARQUET_SUFFIXES", "ReadOptions", "read_file"]
