"""Picks the reader for a file."""

from pathlib import Path

from sqlfs.engines.duckdb_engine import DuckDBEngine
from sqlfs.engines.duckdb_files import require_existing
from sqlfs.engines.table import Table
from sqlfs.readers.options import ReadOptions


def read_file(engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None) -> Table:
    """A file's rows in their order, typed. `target` tells which row is the header."""
    require_existing(path)
    file = engine.literal(str(path))
    if path.suffix == ".parquet":
        return engine.describe(f"read_parquet({file}, hive_partitioning = false)")
    scan = engine.sql("readers/csv", file=file)
    return engine.describe(engine.materialize(scan))
