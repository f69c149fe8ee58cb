"""Finds the user's rows in Spark: a frame, Parquet files, a catalog's table or a query."""

from dataclasses import dataclass

from pyspark.sql import DataFrame, SparkSession

from sqlfs.engines.spark import jvm as spark_jvm
from sqlfs.engines.spark.engine import SparkEngine
from sqlfs.engines.spark.parquet import Parts, list_url, read_parts
from sqlfs.engines.table import Table, require_distinct
from sqlfs.errors import EngineError, OptionError, SourceError, named


@dataclass(frozen=True)
class Rows:
    frame: DataFrame
    relation: str | None
    """SQL for the same rows in the user's own session, if they have a name there."""


def find_rows(
    engine: SparkEngine, host: SparkSession, source: object, table: str | None, query: str | None
) -> Rows:
    """`source` is a frame, a session, local files, or text: a URL, a table or a database."""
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
        raise OptionError(f"Name the rows with {named('table')} or {named('query')}.")
    if table is not None:
        raise OptionError(f"{named('table')} is for a database, and this source is one table.")
    return whole


def open_rows(engine: SparkEngine, rows: Rows) -> Table:
    if rows.frame.isStreaming:
        raise SourceError("A streaming DataFrame has no end. Pass the table that it writes to.")
    require_distinct(rows.frame.columns)
    try:
        return engine.describe(engine.register(rows.frame))
    except EngineError as error:
        raise SourceError(f"Reading the rows fails. {error}") from error


def _named(source: object, table: str | None, query: str | None) -> str:
    if query is not None:
        return "the query, which must be one SELECT statement"
    if table is None and isinstance(source, str) and "://" not in source:
        return f"{source}, which is no file or folder here, as a table"
    return table or str(source.base if isinstance(source, Parts) else source)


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
    if isinstance(source, str) and "://" not in source:
        return Rows(session.table(source), source)
    parts = source if isinstance(source, Parts) else list_url(session, str(source))
    return Rows(read_parts(session, parts), f"parquet.{engine.quote(parts.pattern)}")


def _run_query(session: SparkSession, query: str, whole: Rows | None) -> Rows:
    # Spark runs a command as soon as it is parsed; in brackets, only a query parses.
    statement = f"select * from ({query.strip().rstrip(';')}\n)"
    named = ""
    if whole is not None:
        whole.frame.createOrReplaceTempView("source")
        named = f"with source as (select * from {whole.relation}) " if whole.relation else ""
    return Rows(session.sql(statement), f"({named}{statement})")
