"""What an engine knows about a table before any row is read."""

from dataclasses import dataclass
from enum import Enum
from functools import cached_property

from sqlfs.errors import OptionError, suggest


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


@dataclass(frozen=True)
class Table:
    relation: str
    """SQL that can follow FROM. It gives the same rows each time and is cheap to scan again."""
    columns: tuple[Column, ...]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def column(self, name: str, option: str) -> Column:
        """The column that an option names; case matters only where it tells two apart."""
        if name in self._by_name:
            return self._by_name[name]
        matches = [column for column in self.columns if column.name.casefold() == name.casefold()]
        if len(matches) != 1:
            hint = suggest(name, (column.name for column in self.columns))
            raise OptionError(f"{option}: there is no column {name!r}. {hint}")
        return matches[0]
