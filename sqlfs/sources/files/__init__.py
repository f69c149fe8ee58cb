"""Readers turn data files into a typed table."""

from sqlfs.sources.files.formats import read_file
from sqlfs.sources.files.listing import (
    PARQUET_SUFFIXES,
    base_folder,
    data_files,
    is_parquet,
    is_pattern,
    is_pipe,
    would_include,
)

__all__ = [
    "PARQUET_SUFFIXES",
    "base_folder",
    "data_files",
    "is_parquet",
    "is_pattern",
    "is_pipe",
    "read_file",
    "would_include",
]
