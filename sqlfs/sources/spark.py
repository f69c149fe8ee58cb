"""Decides whether a run goes to Spark, and opens its rows there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlfs.api.settings import Settings, read_options
from sqlfs.engines.duckdb.files import require_existing
from sqlfs.engines.spark.sessions import is_spark, require_pyspark, session_for
from sqlfs.errors import OptionError, SourceError
from sqlfs.results import Origin
from sqlfs.sources.files import PARQUET_SUFFIXES
from sqlfs.sources.opening import Source, as_path, require_one_name_for_rows

_IN_PLACE_OF = {
    "threads": "Pass --master 'local[N]'",
    "memory_limit": "Set SPARK_DRIVER_MEMORY or spark.executor.memory",
}


def runs_on_spark(source: object, settings: Settings) -> bool:
    engine = settings.get("engine") or ("spark" if is_spark(source) else "duckdb")
    if engine == "duckdb" and is_spark(source):
        raise OptionError("--engine duckdb cannot read from Spark. Drop the option.")
    if engine == "duckdb" and settings.get("master") is not None:
        raise OptionError("--master is for Spark. Add --engine spark, or drop it.")
    return engine == "spark"


@contextmanager
def open_in_spark(source: Any, settings: Settings) -> Iterator[Source]:
    require_pyspark()
    from sqlfs.engines.spark.engine import SparkEngine
    from sqlfs.engines.spark.sources import find_rows, open_rows

    _refuse_idle_options(settings)
    located = source if is_spark(source) else _locate(source)
    table, query = settings.get("table"), settings.get("query")
    with session_for(located, settings.get("master")) as host, SparkEngine(host) as engine:
        rows = find_rows(engine, host, located, table, query)
        name = str(located)
        if is_spark(source):
            name = "Spark DataFrame" if host is not source else "Spark catalog"
        kind = "file" if isinstance(located, Path) and query is None else "spark"
        origin = Origin(name, kind, table, query)
        yield Source(engine, open_rows(engine, rows), origin, relation=rows.relation)


def _locate(source: object) -> Path | str:
    """A path on this machine, or else text for Spark to look up."""
    path = as_path(source)
    if path is None:
        raise SourceError(
            f"--engine spark cannot read a {type(source).__name__} from this program's memory. "
            "Drop the option, or pass a Spark DataFrame."
        )
    is_parquet = path.suffix.lower() in PARQUET_SUFFIXES
    if isinstance(source, str) and not path.exists():
        is_file_name = "/" in source or is_parquet
        if "://" in source or not is_file_name:
            return source
    require_existing(path)
    if path.is_file() and not is_parquet:
        raise SourceError(
            f"--engine spark reads Parquet files and catalog tables, and {path.absolute()} is "
            "neither. Drop --engine, or convert it to Parquet."
        )
    return path.absolute()


def _refuse_idle_options(settings: Settings) -> None:
    require_one_name_for_rows(settings)
    limits = {name: settings.get(name) for name in _IN_PLACE_OF}
    for name, value in (vars(read_options(settings)) | limits).items():
        if value is not None:
            remedy = _IN_PLACE_OF.get(name, "Drop it")
            raise OptionError(f"--{name.replace('_', '-')} does not apply to Spark. {remedy}.")
