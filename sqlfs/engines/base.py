"""The seam between the algorithms and a SQL engine."""

import secrets
import time
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import Any, ClassVar, Self

from numpy.typing import NDArray

from sqlfs.engines.dialect import Dialect, log
from sqlfs.engines.functions import Functions
from sqlfs.engines.table import Column, Family, Table
from sqlfs.engines.templates import bisect_case

Row = tuple[Any, ...]
Arrays = dict[str, NDArray[Any]]


class Engine(Dialect):
    """Runs statements and owns the work tables of one run, which `close` drops."""

    rows_per_statement: ClassVar[int]
    """How many row visits are worth batching into one statement, given what a statement costs."""
    functions: ClassVar[Functions]
    when_gone: ClassVar[tuple[type[Exception], ...]] = (Exception,)
    """What a stopped session or an aborted transaction raises. Its tables go with it anyway."""

    def __init__(self) -> None:
        prefix = f"sqlfs_work_{secrets.token_hex(4)}"
        self._work_names = (f"{prefix}_{number}" for number in count())
        self._work_tables: dict[str, None] = {}
        self.cleanup = ExitStack()
        """What `close` undoes, last first."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Drops the work tables, and gives back what was borrowed as it was."""
        with suppress(*self.when_gone), self.cleanup:
            for work_table in list(self._work_tables):
                self.release(work_table)

    def materialize(self, statement: str) -> str:
        """Stores a query's rows in a new work table and returns its name."""
        name = self._new_work_table()
        self.create_work_table(name, statement)
        return name

    def _new_work_table(self) -> str:
        name = next(self._work_names)
        self._work_tables[name] = None
        return name

    def count(self, relation: str) -> int:
        return int(self.rows(f"select count(*) from {relation}")[0][0])

    def release(self, work_table: str) -> None:
        """Drops a work table before the run ends."""
        self.drop_work_table(work_table)
        del self._work_tables[work_table]

    @contextmanager
    def scratch(self) -> Iterator[None]:
        """Drops the work tables that a block made, once it has finished."""
        earlier = set(self._work_tables)
        yield
        for work_table in reversed(list(self._work_tables)):
            if work_table not in earlier:
                self.release(work_table)

    def as_number(self, column: Column) -> str:
        """A column as a number, NULL where missing or NaN. Times are seconds since 1970.

        Integers stay as they are and booleans become 0 and 1; everything else is a DOUBLE.
        """
        if column.family is Family.INTEGER:
            return column.sql
        if column.family is Family.BOOLEAN:
            return f"cast({column.sql} as integer)"
        if column.family is Family.TEMPORAL:
            return self.as_seconds(column)
        if column.family is Family.TEXT:
            return self.without_nan(f"try_cast(cast({column.sql} as string) as double)")
        number = f"cast({column.sql} as double)"
        return self.without_nan(number) if column.family is Family.FLOAT else number

    def as_exact(self, column: Column) -> str:
        """A column in the cheapest form that keeps different values apart."""
        lossless = column.family in (Family.INTEGER, Family.FLOAT, Family.BOOLEAN)
        return self.as_number(column) if lossless else self.as_text(column)

    def recode(self, value: str, codes: Mapping[Any, int]) -> str:
        """SQL for the code of a value that is one of the keys, which are in sorted order."""
        return bisect_case(value, [*map(self.constant, codes)][:-1], [*codes.values()])

    @contextmanager
    def running(self, statement: str) -> Iterator[None]:
        """Wraps every statement: logs it, and turns the driver's errors into ours."""
        log.debug("%s;", statement)
        started = time.perf_counter()
        try:
            yield
        except Exception as error:
            raise self.translate(error) from error
        log.debug("-- %.1f ms", 1000 * (time.perf_counter() - started))

    @abstractmethod
    def translate(self, error: Exception) -> BaseException:
        """The exception to raise in place of one of the driver's."""

    @abstractmethod
    def rows(self, statement: str) -> list[Row]:
        """Runs a statement and returns its few rows."""

    @abstractmethod
    def arrays(self, statement: str) -> Arrays:
        """A query's columns by name. NULL is masked, or else NaN in a DOUBLE and None in text."""

    @abstractmethod
    def upload(self, columns: Arrays) -> str:
        """Stores arrays of one length in a new work table, in no order, and returns its name.

        Floats other than NaN become DOUBLE, integers BIGINT, and objects, which must be strings,
        text that compares byte by byte.
        """

    @abstractmethod
    def create_work_table(self, name: str, statement: str) -> None: ...

    @abstractmethod
    def drop_work_table(self, name: str) -> None:
        """The table may not exist, if creating it failed."""

    @abstractmethod
    def describe(self, relation: str) -> Table:
        """A relation's columns and their types."""

    @abstractmethod
    def as_seconds(self, column: Column) -> str:
        """A temporal column as a DOUBLE: the seconds since 1970, or of a span of 30-day months."""

    @abstractmethod
    def without_nan(self, number: str) -> str:
        """A DOUBLE with NULL in place of NaN."""

    @abstractmethod
    def fingerprint(self, values: Sequence[str]) -> str:
        """The engine's own hash of some values, as a non-negative BIGINT."""
