"""What an engine knows about a table before any row is read."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from sqlfs.errors import DataError, OptionError, SourceError, named, suggest

MAX_COLUMNS = 50_000
SHORT_ROWS = 4096
"""On no more rows than this, planning a query for a column takes longer than running it."""


class Family(Enum):
    """SQL types, grouped by how sqlfs treats them."""

    INTEGER = "integer"
    DECIMAL = "decimal"
    FLOAT = "float"
    TEMPORAL = "temporal"
    BOOLEAN = "boolean"
    TEXT = "text"
    UNUSABLE = "unusable"


@dataclass(frozen=True)
class Column:
    name: str
    """The user's name for it, which may differ from the engine's: see `sql`."""
    sql: str
    """The quoted identifier that selects it."""
    sql_type: str
    family: Family
    fault: str | None = None
    """Why the engine could not take its values, if so. It is then unusable."""
    sign: str | None = None
    """The unit, currency or % that a file's reader took off its numbers."""


@dataclass(frozen=True)
class Table:
    relation: str
    """SQL that can follow FROM. It gives the same rows each time and is cheap to scan again."""
    columns: tuple[Column, ...]
    row_number: str | None = None
    """A virtual column that numbers the rows."""
    arrays: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)
    """By name: columns of numbers that Python has already, in the order of `row_number`."""

    def numbered_by(self, name: str) -> "Table":
        """A real column of that name hides the virtual one."""
        is_hidden = any(column.name.casefold() == name for column in self.columns)
        return replace(self, row_number=None if is_hidden else name)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str, option: str) -> Column:
        """The column that an option names; case matters only where it tells two apart."""
        name = as_utf8(name)
        if name in self._by_name:
            return self._by_name[name]
        matches = [column for column in self.columns if column.name.casefold() == name.casefold()]
        if len(matches) != 1:
            hint = suggest(name, (column.name for column in self.columns))
            raise OptionError(f"{option}: there is no column {name!r}. {hint}")
        return matches[0]

    def matching(self, pattern: str, option: str) -> list[Column]:
        """The columns whose names match a glob, in any case."""
        glob = as_utf8(pattern).casefold()
        if found := [each for each in self.columns if fnmatchcase(each.name.casefold(), glob)]:
            return found
        hint = suggest(pattern, (column.name for column in self.columns))
        raise OptionError(f"{option}: no column matches {pattern!r}. {hint}")


Needed = Callable[[Table], Sequence[Column]]
"""Picks the columns that a run reads. A copy of the source lacks the others, but lists them."""


def require_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            f"Leave some out of the file, or pass fewer of a database's with {named('query')}."
        )


def require_distinct(names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise SourceError(f"More than one column is named {name!r}. Rename one.")


def as_utf8(text: str) -> str:
    """Python hands on an argument or path outside the locale's encoding as escaped bytes."""
    try:
        return text if text.isascii() else text.encode(errors="surrogateescape").decode()
    except (UnicodeEncodeError, UnicodeDecodeError) as error:
        shown = error.object[max(error.start - 20, 0) : error.end + 20]
        raise SourceError(f"A name is not UTF-8, near {shown!r}. Rename or retype it.") from error


def unused_name(name: str, taken: Iterable[str]) -> str:
    """With as many underscores added as set it apart, in any case, from the names taken."""
    folded = {each.casefold() for each in taken}
    while name.casefold() in folded:
        name += "_"
    return name
