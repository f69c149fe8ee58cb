"""Finds the user's rows in a DuckDB database, or brings them in from a frame."""

import sys
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import duckdb

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table
from sqlfs.errors import EngineError, OptionError, SourceError, suggest


@dataclass(frozen=True)
class StoredTable:
    catalog: str
    schema: str
    name: str
    is_view: bool
    in_current_database: bool
    in_current_schema: bool

    @property
    def spellings(self) -> list[str]:
        """The names that it answers to, the shortest first."""
        return [
            self.name,
            f"{self.schema}.{self.name}",
            f"{self.catalog}.{self.schema}.{self.name}",
        ]

    def sql(self, engine: DuckDBEngine, *, with_catalog: bool = False) -> str:
        parts = [self.schema, self.name]
        if with_catalog or not self.in_current_database:
            parts.insert(0, self.catalog)
        elif self.schema == "main" and self.in_current_schema:
            del parts[0]
        return ".".join(map(engine.quote, parts))


def is_connection(source: object) -> bool:
    return isinstance(source, duckdb.DuckDBPyConnection)


def stored_tables(engine: DuckDBEngine) -> list[StoredTable]:
    return [StoredTable(*row) for row in engine.rows(engine.sql("sources/tables"))]


def find_table(engine: DuckDBEngine, name: str | None, ignored: tuple[str, ...]) -> StoredTable:
    """The table or view of that name or, without one, the only table that is not `ignored`."""
    tables = stored_tables(engine)
    own = [each for each in tables if each.in_current_database and each.name not in ignored]
    choices = [each.spellings[0 if each.in_current_schema else 1] for each in own]
    if name is None:
        only = [each for each in own if not each.is_view] or own
        if len(only) == 1:
            return only[0]
        if not only:
            raise SourceError("The database has no tables. Put one in with `sqlfs load`.")
        raise OptionError(f"Name the rows with --table or --query. {suggest('', choices)}")

    def names_it(table: StoredTable) -> bool:
        spellings = [*table.spellings, f"{table.catalog}.{table.name}"]
        return not {name.lower(), name.lower().replace('"', "")}.isdisjoint(
            map(str.lower, spellings)
        )

    def nearness(table: StoredTable) -> tuple[bool, ...]:
        is_temporary = table.catalog == "temp"
        return (
            name in table.spellings,
            table.in_current_database,
            table.in_current_schema,
            is_temporary,
        )

    matches = sorted(filter(names_it, tables), key=nearness, reverse=True)
    if not matches:
        hint = suggest(name, choices) if choices else "The database has no tables."
        raise OptionError(f"--table: there is no table or view {name!r}. {hint}")
    if len(matches) > 1 and nearness(matches[0]) == nearness(matches[1]):
        both = " or ".join(each.spellings[2] for each in matches[:2])
        raise OptionError(f"--table {name} could be {both}. Write one of those.")
    return matches[0]


def open_table(engine: DuckDBEngine, table: StoredTable) -> Table:
    relation = table.sql(engine, with_catalog=True)
    if table.is_view:
        return _snapshot(engine, f"select * from {relation}", f"The view {table.name}")
    return engine.describe(relation)


def as_subquery(query: str) -> str:
    """A user's query in brackets, once it is known to be a single SELECT."""
    try:
        statements = duckdb.extract_statements(query)
    except duckdb.Error as error:
        raise OptionError(f"--query is not valid SQL. {error}") from error
    if [each.type for each in statements] != [duckdb.StatementType.SELECT]:
        raise OptionError("--query must be one SELECT statement; sqlfs never alters your tables.")
    ends = [place for place, _ in duckdb.tokenize(query) if query.encode()[place:][:1] == b";"]
    # The line break ends a trailing comment.
    return f"({query.encode()[: min(ends, default=None)].decode()}\n)"


def open_query(engine: DuckDBEngine, subquery: str) -> Table:
    return _snapshot(engine, f"select * from {subquery}", "--query")


def _snapshot(engine: DuckDBEngine, statement: str, what: str) -> Table:
    """A view or query may be costly, or give other rows each time, so it runs once."""
    try:
        return engine.describe(engine.materialize(statement))
    except EngineError as error:
        raise SourceError(f"{what} fails. {error}") from error


class _Stream:
    """Hides all of an object but Arrow's stream interface, which needs no pyarrow."""

    def __init__(self, source: Any) -> None:
        self.__arrow_c_stream__ = source.__arrow_c_stream__


def open_frame(engine: DuckDBEngine, frame: Any) -> Table:
    """A pandas frame, or anything with an Arrow stream: Polars, Arrow, a DuckDB relation."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(frame, pandas.DataFrame):
        names = [str(name) for name in frame.columns]
        scanned = _plain_pandas(frame)
        # By default, the type of an object column is guessed from a thousand rows.
        engine.rows(f"set pandas_analyze_sample = {len(frame) + 1}")
    elif hasattr(frame, "__arrow_c_stream__"):
        schema = getattr(frame, "schema", None)
        names = list(schema.names if hasattr(schema, "field") else getattr(frame, "columns", []))  # type: ignore[union-attr]
        scanned = _Stream(frame)
    else:
        raise SourceError(
            f"sqlfs cannot read a {type(frame).__name__}. Pass a path, a pandas, Polars or Arrow "
            "table (collect a lazy one first), or a DuckDB connection or relation."
        )
    repeated = [name for name, count in Counter(names).items() if count > 1]
    if repeated:
        raise SourceError(f"More than one column is named {repeated[0]!r}. Rename one.")
    table = _snapshot(engine, f"select * from {engine.register(scanned)}", "Reading the frame")
    # DuckDB renames the second of `Age` and `age`; the user's names stand.
    named = (replace(c, name=name) for c, name in zip(table.columns, names, strict=False))
    return replace(table, columns=tuple(named) or table.columns)


def _plain_pandas(frame: Any) -> Any:
    """The frame in types that DuckDB scans."""
    import pandas as pd

    if frame.columns.empty:
        raise SourceError("The frame has no columns.")
    plain = frame.set_axis([str(name) or " " for name in frame.columns], axis="columns")
    for place, dtype in enumerate(frame.dtypes):
        column = frame.iloc[:, place]
        if isinstance(dtype, pd.SparseDtype):
            plain.isetitem(place, column.sparse.to_dense())
        elif isinstance(dtype, pd.PeriodDtype):
            plain.isetitem(place, column.dt.to_timestamp())
        elif isinstance(dtype, pd.CategoricalDtype | pd.IntervalDtype) or dtype.kind == "c":
            plain.isetitem(place, column.astype(object).map(str).where(column.notna(), None))
    return plain
