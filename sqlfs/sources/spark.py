"""Opens the user's rows in Spark. PySpark is imported only then."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlfs.engines.duckdb.files import is_database
from sqlfs.engines.spark.parquet import Parts, escape
from sqlfs.engines.spark.sessions import is_spark, require_pyspark, session_for
from sqlfs.engines.table import Needed
from sqlfs.errors import OptionError, SourceError, named
from sqlfs.options import EngineOptions, FileOptions, InitOptions, SourceOptions
from sqlfs.results import Origin
from sqlfs.sources.files.listing import (
    PARQUET_SUFFIXES,
    base_folder,
    data_files,
    is_parquet,
    is_pattern,
)
from sqlfs.sources.source import Source, as_path

_REMEDIES = {
    "threads": "Name the master local[N]",
    "memory_limit": "Set SPARK_DRIVER_MEMORY or spark.executor.memory",
}


@contextmanager
def open_in_spark(source: Any, options: SourceOptions, needed: Needed) -> Iterator[Source]:
    require_pyspark()
    from sqlfs.engines.spark.engine import SparkEngine
    from sqlfs.engines.spark.sources import find_rows, open_rows

    idle = FileOptions.given(options) | EngineOptions.given(options) | InitOptions.given(options)
    for name in idle:
        remedy = _REMEDIES.get(name, "Drop it")
        raise OptionError(f"{named(name)} does not apply to Spark. {remedy}.")
    path = _local_path(source)
    located = _parts(path) if path else source
    with session_for(located, options.master) as host, SparkEngine(host) as engine:
        rows = find_rows(engine, host, located, options.table, options.query)
        name = str(path or source)
        if is_spark(source):
            name = "Spark catalog" if host is source else "Spark DataFrame"
        kind = "file" if path and options.query is None else "spark"
        origin = Origin(name, kind, options.table, options.query)
        yield Source(engine, open_rows(engine, rows, needed), origin, relation=rows.relation)


def _local_path(source: object) -> Path | None:
    """None for Spark's own objects, and for text that Spark is to look up."""
    path = as_path(source)
    if path and isinstance(source, str) and not path.exists():
        is_file_name = "/" in source or is_pattern(path) or path.suffix.lower() in PARQUET_SUFFIXES
        if "://" in source or not is_file_name:
            return None
    return path and path.absolute()


def _parts(path: Path) -> Parts:
    base, files = base_folder(path), data_files(path)
    for file in files:
        if not file.is_file() or is_database(file) or not is_parquet(file):
            raise SourceError(
                f"Spark reads Parquet files and catalog tables, and {file} is neither. "
                f"Drop {named('engine')}, or convert it to Parquet."
            )
    pattern = f"{escape(str(base))}/{path.relative_to(base)}" if is_pattern(path) else None
    names = [file.relative_to(base).as_posix() for file in files]
    # Without the scheme, Spark would look on the cluster's file system.
    return Parts(f"file:{base}", names, f"file:{pattern or escape(str(path))}")
