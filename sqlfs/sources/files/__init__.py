"""Readers turn a data file into a typed table."""

from sqlfs.sources.files.formats import read_file
from sqlfs.sources.files.options import ReadOptions
from sqlfs.sources.files.parquet import PARQUET_SUFFIXES

__all__ = ["PARQUET_SUFFIXES", "ReadOptions", "read_file"]
