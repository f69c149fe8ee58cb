"""One spelling that DuckDB, PostgreSQL and Spark all read alike, for a query that leaves sqlfs."""

import math
import re
from itertools import groupby

from sqlfs.engines.base import Arrays
from sqlfs.engines.dialect import Dialect
from sqlfs.engines.table import Column
from sqlfs.engines.templates import balanced, comma_list, load_template
from sqlfs.errors import DataError

# PostgreSQL's exp() fails where its result would be 0 or infinite.
_MAX_POWER = 700
# Spark fills in ${...} and dbt {{...}}, also between quotes, and to Spark a backslash is an escape.
_ACTIVE_IN_NAMES = re.compile(r'(?<=\$)\{|\{(?=[{%#])|\\(?="|$)')
_ACTIVE_IN_TEXT = "'\\{"


def harmless_name(name: str) -> str:
    """With `_` for each character that no quotes would keep from acting."""
    return _ACTIVE_IN_NAMES.sub("_", "".join(c if c.isprintable() else "_" for c in name))


class StandardSQL(Dialect):
    dialect = "standard"

    def __init__(self) -> None:
        self.quoted: dict[str, None] = {}
        """The names that needed quotes."""
        self.has_nul = False

    def sql(self, query: str, /, **placeholders: object) -> str:
        return load_template(query, self.dialect)[1].substitute(placeholders)

    def step(self, query: str) -> str:
        # Without the offset, PostgreSQL works a column out again wherever it is read.
        return f"(\n{query}\noffset 0)"

    def double(self, value: float) -> str:
        if not math.isfinite(value):
            spelt = "NaN" if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
            return f"cast('{spelt}' as real)"
        # To PostgreSQL this is a NUMERIC, which becomes this very double where it meets one.
        digits = repr(float(value))
        digits += "" if "e" in digits else "e0"
        return f"({digits})" if digits.startswith("-") else digits

    def as_double(self, number: str) -> str:
        """The three have no name in common for that type, but each one's exp() gives it."""
        return f"({number} * exp(0))"

    def exp(self, power: str) -> str:
        return f"exp(least(greatest({power}, -{_MAX_POWER}), {_MAX_POWER}))"

    def same_text(self, one: str, other: str) -> str:
        # They have no collation in common either. The digest tells apart what one would equate.
        return f"{one} = {other} and md5({one}) = md5({other})"

    def quote(self, name: str, *, always: bool = False) -> str:
        """For use after a dot or `as`, where a keyword needs no quotes."""
        if re.fullmatch("[a-z_][a-z0-9_]*", name) and not always:
            return name
        if harmless_name(name) != name:
            raise DataError(
                f"The name {name!r} cannot be written so that every engine takes it as a name. "
                "Rename it."
            )
        self.quoted[name] = None
        return '"' + name.replace('"', '""') + '"'

    def literal(self, text: str) -> str:
        self.has_nul |= "\0" in text
        pieces: list[str] = []
        for is_plain, run in groupby(text, lambda c: c.isprintable() and c not in _ACTIVE_IN_TEXT):
            own = "".join(run)
            pieces += [f"'{own}'"] if is_plain else map(_character, own)
        return balanced(pieces or ["''"], "||")

    def as_text(self, column: Column) -> str:
        """Of a column that `text_of` gave."""
        return column.sql

    def text_of(self, value: str) -> str:
        """For labels, integers and booleans. Spark needs a length: PostgreSQL's greatest."""
        return f"cast({value} as varchar(10485760))"

    def values(self, columns: Arrays) -> str:
        """Arrays as a relation, which needs an alias."""
        cells = (map(self.constant, array.tolist()) for array in columns.values())
        rows = ",\n".join(f"({comma_list(row)})" for row in zip(*cells, strict=True))
        return self.sql("apply/values", rows=rows, names=comma_list(columns))


def _character(character: str) -> str:
    if (code := ord(character)) < 256:
        return f"chr({code})"
    # Spark's chr() ends at 255, but Spark alone reads the escape as one character.
    escape = f"'\\U{code:08X}'"
    return f"case when length({escape}) = 1 then {escape} else chr({code}) end"
