"""Finds the user's rows in a DuckDB database."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import duckdb

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Needed, Table, as_utf8
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, OptionError, SourceError, named, suggest
from sqlfs.results.schema import OWN_NAMES

LOOKUP_PREFIX = "sqlfs_lookup_"


class StoredTable(NamedTuple):
    catalog: str
    schema: str
    name: str
    is_view: bool
    in_current_database: bool
    in_current_schema: bool
    is_local: bool

    @property
    def spellings(self) -> list[str]:
        """The names that it answers to, the shortest first."""
        in_schema = f"{self.schema}.{self.name}"
        return [self.name, in_schema, f"{self.catalog}.{in_schema}"]

    def answers_to(self, name: str) -> bool:
        wanted = name.lower(), name.lower().replace('"', "")
        spellings = [*self.spellings, f"{self.catalog}.{self.name}"]
        return any(each.lower() in wanted for each in spellings)

    def sql(self, engine: DuckDBEngine, *, with_catalog: bool = False) -> str:
        parts = [self.schema, self.name]
        if with_catalog or not self.in_current_database:
            parts.insert(0, self.catalog)
        elif self.schema == "main" and self.in_current_schema:
            del parts[0]
        return ".".join(map(engine.quote, parts))


def as_connection(source: object) -> duckdb.DuckDBPyConnection | None:
    """The connection itself, or the one to which a wrapper forwards, as dbt's `session` does."""
    if isinstance(source, duckdb.DuckDBPyConnection):
        return source
    if hasattr(type(source), "columns"):  # A frame would look for a column of any other name.
        return None
    owner = getattr(getattr(source, "interrupt", None), "__self__", None)
    return owner if isinstance(owner, duckdb.DuckDBPyConnection) else None


def is_connection(source: object) -> bool:
    return as_connection(source) is not None


def is_lookup_name(name: str) -> bool:
    """Whether it is a name that `apply` gives to a table beside a view."""
    return bool(re.fullmatch(rf"{LOOKUP_PREFIX}\w+_[0-9a-f]{{8}}", name, re.ASCII))


def is_own_name(name: str) -> bool:
    return name in OWN_NAMES or is_lookup_name(name)


def stored_tables(engine: DuckDBEngine) -> list[StoredTable]:
    return [StoredTable(*row) for row in engine.rows(engine.sql("sources/tables"))]


def has_table(engine: DuckDBEngine, name: str) -> bool:
    return any(each.answers_to(as_utf8(name)) for each in stored_tables(engine))


def find_table(engine: DuckDBEngine, name: str | None, option: str = "table") -> StoredTable:
    """The table or view of that name or, without one, the only table that is not sqlfs's."""
    tables = stored_tables(engine)
    theirs = [each for each in tables if not is_own_name(each.name)]
    own = [each for each in theirs if each.in_current_database] or theirs
    choices = [
        each.spellings[2 if not each.in_current_database else 0 if each.in_current_schema else 1]
        for each in theirs
    ]
    if name is None:
        only = [each for each in own if not each.is_view] or own
        if len(only) == 1:
            return only[0]
        if not only:
            raise SourceError("The database has no tables. Put one in with `sqlfs load`.")
        raise OptionError(
            f"Name the rows with {named('table')} or {named('query')}. {suggest('', choices)}"
        )
    name = as_utf8(name)

    def nearness(table: StoredTable) -> tuple[bool, ...]:
        is_exact, is_temporary = name in table.spellings, table.catalog == "temp"
        return is_exact, table.in_current_database, table.in_current_schema, is_temporary

    matches = sorted((each for each in tables if each.answers_to(name)), key=nearness, reverse=True)
    if not matches:
        hint = suggest(name, choices) if choices else "The database has no tables."
        raise OptionError(f"{named(option)}: there is no table or view {name!r}. {hint}")
    if len(matches) > 1 and nearness(matches[0]) == nearness(matches[1]):
        both = " or ".join(each.spellings[2] for each in matches[:2])
        raise OptionError(f"{named(option, name)} could be {both}. Write one of those.")
    return matches[0]


def open_table(engine: DuckDBEngine, table: StoredTable, needed: Needed) -> Table:
    relation = table.sql(engine, with_catalog=True)
    if table.is_local and not table.is_view:
        return engine.describe(relation).numbered_by("rowid")
    return snapshot(engine, relation, needed, f"Reading {table.name}")


def as_subquery(query: str) -> str:
    """A user's query in brackets. Only a SELECT parses there, so that it can change nothing."""
    query = as_utf8(query)
    code = query.encode()
    ends = [start for start, _ in duckdb.tokenize(query) if code[start : start + 1] == b";"]
    first = code[: min(ends, default=None)].decode()
    try:
        count = len(duckdb.extract_statements(query))
    except duckdb.Error as error:
        raise OptionError(f"{named('query')} is not valid SQL. {error}") from error
    # DuckDB may count one PIVOT as several statements.
    with suppress(duckdb.Error):
        if count == len(duckdb.extract_statements(first)):
            # The line break ends a trailing comment.
            duckdb.extract_statements(f"select * from ({first}\n)")
            return f"({first}\n)"
    raise OptionError(
        f"{named('query')} must be one SELECT statement; sqlfs never alters your tables."
    )


def snapshot(engine: DuckDBEngine, relation: str, needed: Needed, what: str) -> Table:
    """A view, a query or a remote table may be costly, or change, so it is read once."""
    try:
        table = engine.describe(relation)
        columns = needed(table)
        listed = comma_list(column.sql for column in columns)
        copy = engine.materialize(f"select {listed} from {relation}")
        return replace(table, relation=copy).numbered_by("rowid")
    except EngineError as error:
        raise SourceError(f"{what} fails. {error}") from error
