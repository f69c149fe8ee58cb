"""Loads the queries under sql/ and writes the fragments that fill their placeholders."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from string import Template

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries sql/ inside the package; a checkout has it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


@cache
def load_template(query: str, dialect: str) -> Template:
    """The dialect's own form of a query if it has one, else the shared form, without comments."""
    override = SQL_FOLDER / dialect / f"{query}.sql"
    path = override if override.exists() else SQL_FOLDER / f"{query}.sql"
    lines = path.read_text(encoding="utf-8").splitlines()
    return Template("\n".join(line for line in lines if not line.lstrip().startswith("--")))


def double(value: float) -> str:
    """A literal that every engine reads as exactly this DOUBLE, and never as a DECIMAL."""
    return f"cast('{float(value)!r}' as double)"


def comma_list(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def balanced(terms: Sequence[str], operator: str) -> str:
    """Joins terms in balanced brackets: a flat chain overflows the parser at 1,000 terms."""
    if len(terms) == 1:
        return terms[0]
    middle = len(terms) // 2
    left, right = balanced(terms[:middle], operator), balanced(terms[middle:], operator)
    return f"({left} {operator} {right})"


def union_all(statements: Sequence[str]) -> str:
    return balanced([f"({statement})" for statement in statements], "union all")
