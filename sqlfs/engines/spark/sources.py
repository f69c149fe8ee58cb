"""Finds the user's rows in Spark: a frame, Parquet files, a catalog's table or a query."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from sqlfs.engines.spark import jvm as spark_jvm
from sqlfs.engines.spark.engine import SparkEngine
from sqlfs.engines.table import Table
from sqlfs.errors import EngineError, OptionError, SourceError

_TABLE_FORMAT_FILES = "{_delta_log,.hoodie,metadata/*.metadata.json}"


@dataclass(frozen=True)
class Rows:
    frame: DataFrame
    relation: str | None
    """SQL for the same rows in the user's own session, if they have a name there."""


def find_rows(
    engine: SparkEngine, host: SparkSession, source: object, table: str | None, query: str | None
) -> Rows:
    """`source` is a frame, a session, a local Path, or text: a URL, a table or a database."""
    session = spark_jvm.cloned(host)
    try:
        with engine.running("-- find the rows"):
            is_database = isinstance(source, SparkSession) or _use_database(session, source)
            whole = None if is_database else _find_table(engine, session, source)
            if query is not None:
                return _run_query(session, query, whole)
            if whole is None and table is not None:
                prefix = f"{source}." if isinstance(source, str) and "." not in table else ""
                return Rows(session.table(table), prefix + table)
    except EngineError as error:
        raise SourceError(f"Spark cannot read {_named(source, table, query)}. {error}") from error
    if whole is None:
        raise OptionError("Name the rows with --table or --query.")
    if table is not None:
        raise OptionError("--table names rows in a database, and this source is a single table.")
    return whole


def open_rows(engine: SparkEngine, rows: Rows) -> Table:
    if rows.frame.isStreaming:
        raise SourceError("A streaming DataFrame has no end. Pass the table that it writes to.")
    repeated = [name for name, count in Counter(rows.frame.columns).items() if count > 1]
    if repeated:
        raise SourceError(f"More than one column is named {repeated[0]!r}. Rename one.")
    try:
        return engine.describe(engine.register(rows.frame))
    except EngineError as error:
        raise SourceError(f"Reading the rows fails. {error}") from error


def _named(source: object, table: str | None, query: str | None) -> str:
    if query is not None:
        return "--query, which must be one SELECT statement"
    if table is None and isinstance(source, str) and "://" not in source:
        return f"{source}, which is no file or folder here, as a table"
    return table or str(source)


def _use_database(session: SparkSession, source: object) -> bool:
    if not isinstance(source, str) or "://" in source:
        return False
    if session.catalog.tableExists(source) or not session.catalog.databaseExists(source):
        return False
    session.sql("use identifier(:name)", {"name": source})
    return True


def _find_table(engine: SparkEngine, session: SparkSession, source: object) -> Rows:
    if isinstance(source, DataFrame):
        return Rows(spark_jvm.moved_to(session, source), None)
    location = str(source)
    if isinstance(source, Path):
        # Spark takes a path for a pattern, and for one on the cluster's file system.
        location = "file:" + re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", str(source.absolute()))
    elif "://" not in location:
        return Rows(session.table(location), location)
    if spark_jvm.any_file_matches(session, f"{location}/{_TABLE_FORMAT_FILES}"):
        raise EngineError(
            "It is a Delta, Hudi or Iceberg table, whose files also hold deleted rows. "
            "Name it as a table of Spark's catalog, or pass it as a DataFrame."
        )
    frame = session.read.parquet(location, mergeSchema=True)
    return Rows(frame, f"parquet.{engine.quote(location)}")


def _run_query(session: SparkSession, query: str, whole: Rows | None) -> Rows:
    # Spark runs a command as soon as it is parsed; in brackets, only a query parses.
    statement = f"select * from ({query.strip().rstrip(';')}\n)"
    named = ""
    if whole is not None:
        whole.frame.createOrReplaceTempView("source")
        named = f"with source as (select * from {whole.relation}) " if whole.relation else ""
    return Rows(session.sql(statement), f"({named}{statement})")
