"""Finds the user's rows in Spark: a frame, Parquet files, a catalog's table or a query."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from sqlfs.engines.spark.engine import SparkEngine
from sqlfs.engines.spark.parquet import Parts, list_url, read_parts
from sqlfs.engines.spark.sessions import cause, is_spark
from sqlfs.engines.table import Needed, Table, require_distinct
from sqlfs.errors import EngineError, OptionError, SourceError, SqlfsError, named


@dataclass(frozen=True)
class Rows:
    frame: DataFrame
    relation: str | None
    """SQL for the same rows in the user's own session, if they have a name there."""


def find_rows(
    engine: SparkEngine, host: SparkSession, source: object, table: str | None, query: str | None
) -> Rows:
    """`source` is a frame, a session, local files, or text: a URL, a table or a database."""
    with _reading(_named(source, table, query)):
        if _is_database(host, source):
            host = _in_database(engine, host, str(source))
        elif isinstance(source, DataFrame) or not is_spark(source):
            if table is not None:
                raise OptionError(f"{named('table')} is for a database, and this is one table.")
            whole = _find_table(engine, host, source)
            return whole if query is None else _run_query(engine, host, query, whole)
        if query is not None:
            return _run_query(engine, host, query, None)
        if table is None:
            raise OptionError(f"Name the rows with {named('table')} or {named('query')}.")
        prefix = f"{source}." if isinstance(source, str) and "." not in table else ""
        return _bound(host.table(table), prefix + table)


def open_rows(engine: SparkEngine, rows: Rows, needed: Needed) -> Table:
    with _reading("the rows"):
        if rows.frame.isStreaming:
            raise SourceError("A streaming DataFrame has no end. Pass the table that it writes to.")
        require_distinct(rows.frame.columns)
        table = engine.describe(engine.share(rows.frame))
        relation = engine.take(rows.frame.sparkSession, table.relation, needed(table))
        return Table(relation, table.columns)


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, SqlfsError) and not isinstance(error, EngineError):
            raise
        raise SourceError(f"Spark cannot read {what}. {cause(error)}") from error


def _bound(frame: DataFrame, relation: str | None) -> Rows:
    """Asks for the schema, since Spark Connect would otherwise report a bad frame only later."""
    frame.schema  # noqa: B018
    return Rows(frame, relation)


def _named(source: object, table: str | None, query: str | None) -> str:
    if query is not None:
        return "the query, which must be one SELECT statement"
    if table is None and isinstance(source, str) and "://" not in source:
        return f"{source}, which is no file or folder here, as a table"
    return table or str(source.base if isinstance(source, Parts) else source)


def _is_database(session: SparkSession, source: object) -> bool:
    if not isinstance(source, str) or "://" in source:
        return False
    return not session.catalog.tableExists(source) and session.catalog.databaseExists(source)


def _in_database(engine: SparkEngine, host: SparkSession, database: str) -> SparkSession:
    """A session with the user's settings, so that theirs keeps its current database."""
    session = engine.new_session(host)
    for name, value in host.conf.getAll.items() - session.conf.getAll.items():
        with suppress(AnalysisException):  # Settings of the whole application cannot be set.
            session.conf.set(name, value)
    session.catalog.setCurrentCatalog(host.catalog.currentCatalog())
    session.sql("use identifier(:name)", {"name": database})
    return session


def _find_table(engine: SparkEngine, session: SparkSession, source: object) -> Rows:
    if isinstance(source, DataFrame):
        return Rows(source, None)
    if isinstance(source, str) and "://" not in source:
        return _bound(session.table(source), source)
    parts = source if isinstance(source, Parts) else list_url(session, str(source))
    return _bound(read_parts(session, parts), f"parquet.{engine.quote(parts.pattern)}")


def _run_query(engine: SparkEngine, session: SparkSession, query: str, whole: Rows | None) -> Rows:
    # Spark runs a command as soon as it is parsed; in brackets, only a query parses.
    statement = f"select * from ({query.strip().rstrip(';')}\n)"

    if whole is None:
        return _bound(session.sql(statement), f"({statement})")
    frame = session.sql(f"with source as (select * from {engine.share(whole.frame)}) {statement}")
    named = f"with source as (select * from {whole.relation}) " if whole.relation else ""
    return _bound(frame, f"({named}{statement})")
