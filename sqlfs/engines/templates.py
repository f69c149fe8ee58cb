"""Loads the queries under sql/ and writes the fragments that fill their placeholders."""

import random
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from string import Template

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries sql/ inside the package; a checkout has it at the top.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


@cache
def load_template(query: str, dialect: str) -> tuple[str, Template]:
    """The file of a query, the dialect's own if it has one, and its text without comments."""
    override = SQL_FOLDER / dialect / f"{query}.sql"
    path = override if override.exists() else SQL_FOLDER / f"{query}.sql"
    lines = path.read_text(encoding="utf-8").splitlines()
    text = "\n".join(line for line in lines if not line.lstrip().startswith("--"))
    return path.relative_to(SQL_FOLDER.parent).as_posix(), Template(text)


def double(value: float) -> str:
    """A literal that every engine reads as exactly this DOUBLE, and never as a DECIMAL."""
    return f"cast('{float(value)!r}' as double)"


def comma_list(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def aliased(expressions: Mapping[str, object]) -> str:
    """A select list in which each expression has its key as a name."""
    return comma_list(f"{expression} as {name}" for name, expression in expressions.items())


def balanced(terms: Sequence[str], operator: str) -> str:
    """Joins terms in balanced brackets: a flat chain overflows the parser at 1,000 terms."""
    if len(terms) == 1:
        return terms[0]
    middle = len(terms) // 2
    left, right = balanced(terms[:middle], operator), balanced(terms[middle:], operator)
    return f"({left} {operator} {right})"


def union_all(statements: Sequence[str]) -> str:
    return balanced([f"({statement})" for statement in statements], "union all")


def bisect_case(value: str, bounds: Sequence[str], outcomes: Sequence[object] | None = None) -> str:
    """The outcome at the first sorted bound that a value does not exceed, found by halving.

    Without outcomes, that bound's index. NULL exceeds every bound.
    """
    outcomes = outcomes or range(len(bounds) + 1)
    if not bounds:
        return str(outcomes[0])
    middle = len(bounds) // 2
    below = bisect_case(value, bounds[:middle], outcomes[: middle + 1])
    above = bisect_case(value, bounds[middle + 1 :], outcomes[middle + 1 :])
    return f"case when {value} <= {bounds[middle]} then {below} else {above} end"


def values_list(rows: Iterable[Iterable[object]]) -> str:
    return comma_list(f"({comma_list(row)})" for row in rows)


def seeded_hash(integers: Sequence[str], seed: int) -> str:
    """A DOUBLE from 0 to 1 that looks random but follows from non-negative BIGINTs and a seed.

    Each engine's own hash differs from the next one's, and between its versions.
    """
    prime = 2**31 - 1
    draw = random.Random(seed).randrange
    terms = [
        f"((({part}) % {prime}) * {draw(2**20, prime)} % {prime})"
        for integer in integers
        for part in (f"cast({integer} as bigint)", f"cast({integer} as bigint) >> 31")
    ]
    mixed = f"(({balanced(terms, '+')} + {draw(prime)}) % {prime})"
    # The sum is linear in the integers; a square breaks up the lattice that it would leave.
    return (
        f"(cast({mixed} * {mixed} % {prime} * {draw(2**20, prime)} % {prime} as double) / {prime})"
    )
