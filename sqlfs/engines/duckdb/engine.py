"""The DuckDB engine, over a connection of its own or the user's."""

import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import duckdb
import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.base import Arrays, Engine, Row
from sqlfs.engines.functions import Functions
from sqlfs.engines.table import Column, Family, Table, as_utf8
from sqlfs.engines.templates import aliased, double
from sqlfs.errors import EngineError, OptionError, named

_INTEGERS = ["TINYINT", "SMALLINT", "INTEGER", "BIGINT", "HUGEINT"]
_FAMILIES = {
    **dict.fromkeys([*_INTEGERS, *(f"U{name}" for name in _INTEGERS)], Family.INTEGER),
    **dict.fromkeys(["FLOAT", "DOUBLE"], Family.FLOAT),
    **dict.fromkeys(["DATE", "TIME", "TIMESTAMP", "TIMESTAMPTZ", "INTERVAL"], Family.TEMPORAL),
    **dict.fromkeys(["VARCHAR", "ENUM", "UUID", '"NULL"'], Family.TEXT),
    **dict.fromkeys(["DECIMAL", "BIGNUM"], Family.DECIMAL),
    "BOOLEAN": Family.BOOLEAN,
}
_ZONED = {
    "TIMESTAMP WITH TIME ZONE": "make_timestamp(epoch_us({}))",
    "TIMESTAMPTZ_NS": "make_timestamp_ns(epoch_ns({}))",
}
_SPARK_TYPES = {
    **dict.fromkeys(["STRING", "CHAR", "VARCHAR", "VOID"], "VARCHAR"),
    "INT": "INTEGER",
    "INTERVAL": "INTERVAL",
    "TIMESTAMP_NTZ": "TIMESTAMP",
}
_FAULTS = {
    "BLOB": "binary: if it holds text, pass it through decode() in a query or, for SQLite, "
    "`set sqlite_all_varchar = true` in the init file"
}
_UPLOADED = {"f": "double", "i": "bigint", "O": "varchar"}
_MAX_CASES = 100  # A CASE takes twenty times as long to plan as an ENUM of as many values.
# Two threads that store a run at once would both take the next number, and one would fail.
_one_transaction = threading.RLock()


def duckdb_type(sql_type: str) -> str:
    """DuckDB's name for the type of a column that a run used, on either engine."""
    return _SPARK_TYPES.get(sql_type.replace("(", " ").split()[0], sql_type)


def family_of(sql_type: str) -> Family:
    if sql_type.endswith("]"):
        return Family.UNUSABLE
    if sql_type.startswith("DECIMAL") and sql_type.endswith(",0)"):
        return Family.INTEGER
    base = sql_type.replace("(", " ").replace("_", " ").split()[0]
    return _FAMILIES.get(base, Family.UNUSABLE)


class DuckDBEngine(Engine):
    dialect = "duckdb"
    rows_per_statement = 4_000_000
    functions = Functions(
        item_of_list="(cast('[{}]' as bigint[]))[{} + 1]",
        month_of_seconds="month(make_timestamp({} * 1000000))",
    )
    when_gone = (EngineError, duckdb.Error)
    out_of_room = (duckdb.OutOfMemoryException, duckdb.IOException)

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        super().__init__()
        self.connection = connection
        self.censor: Callable[[str], str] = str
        """Takes secrets out of a message."""

    def translate(self, error: Exception) -> BaseException:
        if isinstance(error, duckdb.InterruptException) or str(error) == "Query interrupted":
            return KeyboardInterrupt()
        error.args = (self.censor(str(error)),)  # A traceback shows the cause too.
        if isinstance(error, duckdb.OutOfMemoryException):
            cause = str(error).splitlines()[0]
            return EngineError(
                f"{cause}. Raise {named('memory_limit')}, lower {named('threads')}, or make room "
                f"in the temporary folder {tempfile.gettempdir()}."
            )
        return EngineError(str(error))

    def rows(self, statement: str) -> list[Row]:
        statement = as_utf8(statement)
        with self.running(statement):
            return self.connection.execute(statement).fetchall()

    def records(self, statement: str) -> list[dict[str, Any]]:
        rows = self.rows(statement)
        names = [name for name, *_ in self.connection.description]
        return [dict(zip(names, row, strict=True)) for row in rows]

    def arrays(self, statement: str) -> Arrays:
        with self.running(statement):
            return self.connection.execute(statement).fetchnumpy()  # type: ignore[return-value]

    def create_work_table(self, name: str, statement: str) -> None:
        self.rows(f"create temp table {name} as {statement}")

    def drop_work_table(self, name: str) -> None:
        self.rows(f"drop table if exists temp.main.{name}")

    @contextmanager
    def registered(self, frame: object) -> Iterator[str]:
        """Makes a pandas table, an Arrow stream or arrays visible under a work name."""
        name = next(self._work_names)
        with self.running(f"-- register a frame as {name}"):
            self.connection.register(name, frame)
        try:
            yield name
        finally:
            with suppress(duckdb.Error):
                self.connection.unregister(name)

    def upload(self, columns: Arrays) -> str:
        typed = {self.quote(name): self._typed(name, array) for name, array in columns.items()}
        arrays = {name: np.ascontiguousarray(array) for name, array in columns.items()}
        return self.copy_frame(arrays, aliased(typed))

    def _typed(self, name: str, array: NDArray[Any]) -> str:
        cast = f"cast({self.quote(name)} as {_UPLOADED[array.dtype.kind]})"
        return f'({cast} collate "binary")' if array.dtype == object else cast

    def copy_frame(self, sqlfs_work_frame: object, columns: str = "*") -> str:
        """Stores a pandas table, an Arrow stream or arrays in a new work table, which it names."""
        name = self._new_work_table()
        statement = f"create temp table {name} as select {columns} from sqlfs_work_frame"
        # DuckDB finds the argument by its name, unless a setting forbids that.
        with self.running(statement), suppress(duckdb.CatalogException):
            self.connection.execute(statement)
            return name
        with self.registered(sqlfs_work_frame) as view:  # Slower: each column is inspected twice.
            self.create_work_table(name, f"select {columns} from {view}")
        return name

    def describe(self, relation: str) -> Table:
        # DESCRIBE takes time that grows with the square of the width.
        is_work_table = relation in self._work_tables
        described = self.rows(
            f"select name, type from pragma_table_info('{relation}')"
            if is_work_table
            else f"describe select * from {relation}"
        )
        columns = (
            Column(name, self.quote(name), sql_type, family_of(sql_type), _FAULTS.get(sql_type))
            for name, sql_type, *_ in described
        )
        table = Table(relation, tuple(columns))
        return table.numbered_by("rowid") if is_work_table else table

    def quote(self, name: str) -> str:
        return '"' + name.replace('"', '""') + '"'

    def schema_path(self, schema: str) -> str:
        """With the current database's name, since a database of the schema's would be ambiguous."""
        [(catalog,)] = self.rows("select current_database()")
        return f"{self.quote(catalog)}.{self.quote(schema)}"

    def literal(self, text: str) -> str:
        quoted = "'" + text.replace("'", "''") + "'"
        # The parser takes a NUL for the end of the statement.
        return "(" + quoted.replace("\0", "' || chr(0) || '") + ")" if "\0" in text else quoted

    def recode(self, value: str, codes: Mapping[Any, int]) -> str:
        # Python spells a float in another way than DuckDB, and an ENUM's values cannot hold NUL.
        if len(codes) <= _MAX_CASES or any(isinstance(v, float) or "\0" in str(v) for v in codes):
            return super().recode(value, codes)
        enum = ", ".join(self.literal(str(each)) for each in codes)
        position = f"enum_code(try_cast(cast({value} as varchar) as enum({enum})))::integer"
        return self.functions.lookup(codes.values(), position)

    def as_seconds(self, column: Column) -> str:
        seconds = f"epoch({column.sql})"
        if column.sql_type == "INTERVAL":
            # DuckDB packs 360 days into a year, to which epoch() then gives 365.25.
            return f"({seconds} - year({column.sql}) * {double(5.25 * 86_400)})"
        if not column.sql_type.startswith(("DATE", "TIMESTAMP")):
            return seconds
        # epoch() is NULL for the dates 'infinity' and '-infinity', whose text casts to DOUBLE.
        return f"coalesce({seconds}, try_cast(cast({column.sql} as varchar) as double))"

    def without_nan(self, number: str) -> str:
        return f"nullif({number}, 'NaN'::double)"

    def as_text(self, column: Column) -> str:
        value = column.sql
        if column.family is Family.FLOAT:
            # Adding zero turns -0.0 into 0.0.
            value = f"nullif({value} + 0, 'NaN'::{column.sql_type})"
        elif column.sql_type in _ZONED:
            # A cast would write it in the session's time zone. Only the infinities are left to it.
            in_utc = f"cast({_ZONED[column.sql_type].format(value)} as varchar) || '+00'"
            value = f"coalesce({in_utc}, cast({value} as varchar))"
        return f'(cast({value} as varchar) collate "binary")'

    def fingerprint(self, values: Sequence[str]) -> str:
        return f"cast(hash({', '.join(values)}) >> 2 as bigint)"

    def configure(self, settings: Mapping[str, object], *, restore: bool = True) -> None:
        """Changes settings, until `close` if they are to be restored."""
        for name, value in settings.items():
            [(before,)] = self.rows(f"select current_setting('{name}')")
            try:
                self.rows(f"set {name} = {self.literal(str(value))}")
            except EngineError as error:
                raise OptionError(f"{named(name, value)}: {error}") from error
            if restore:
                self.cleanup.callback(self._restore, name, before)

    def _restore(self, name: str, before: object) -> None:
        # A size reads back rounded, so only a reset gives the default back exactly.
        self.rows(f"reset {name}")
        if self.rows(f"select current_setting('{name}')") != [(before,)]:
            self.rows(f"set {name} = {self.literal(str(before))}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing. Inside the user's own transaction, the commit is left to them."""
        # BEGIN inside a transaction would abort it; there, two statements share one id.
        if self.rows("select txid_current()") == self.rows("select txid_current()"):
            yield
            return
        with _one_transaction:
            try:
                self.rows("begin")
                yield
                self.rows("commit")
            except BaseException:
                with suppress(EngineError):
                    self.rows("rollback")
                raise
