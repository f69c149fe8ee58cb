"""Numbers the rows by their contents, so that random draws are the same on any engine."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import aliased, balanced, comma_list, double, seeded_hash
from sqlfs.measures.merit.scaling import Dimension, Scaled, column_names

BUCKETS = 1024
"""Rows are sorted in this many parts, which is enough to keep a large cluster busy."""

_PRIME = 65_521


@dataclass(frozen=True)
class Rows:
    engine: Engine
    table: str
    """See sql/merit/numbered_rows.sql."""
    dimensions: Sequence[Dimension]
    class_counts: Sequence[int]
    distinct: int

    def derived(self, changed: Mapping[str, str], condition: str) -> "Rows":
        """The rows that meet a condition, with new SQL for some columns."""
        columns = {name: changed.get(name, name) for name in _contents(self.dimensions)}
        query = self.engine.select(aliased(columns), self.table, condition)
        return number_rows(self.engine, query, self.dimensions)


def number_rows(engine: Engine, scaled: str, dimensions: Sequence[Dimension]) -> Rows:
    statement = engine.sql(
        "merit/numbered_rows",
        rows=scaled,
        columns=comma_list(column_names(dimensions)),
        order=comma_list(f"{name} asc" for name in _contents(dimensions)),
        checksum=_checksum(dimensions),
        buckets=BUCKETS,
    )
    table = engine.materialize(statement)
    found = engine.rows(engine.sql("merit/class_counts", rows=table))
    sizes = {label: size for label, size, _ in found}
    class_counts = [sizes.get(label, 0) for label in range(max(sizes) + 1)]
    return Rows(engine, table, dimensions, class_counts, sum(distinct for *_, distinct in found))


def one_per_group(engine: Engine, scaled: str, dimensions: Sequence[Dimension], seed: int) -> str:
    return engine.sql(
        "merit/one_per_group",
        rows=scaled,
        checksum=_checksum(dimensions),
        hash=seeded_hash(["checksum"], seed),
        order=comma_list(f"{name} asc" for name in _contents(dimensions)),
    )


def _contents(dimensions: Sequence[Dimension]) -> list[str]:
    return [*column_names(dimensions), "label"]


def _checksum(dimensions: Sequence[Dimension]) -> str:
    """A random linear combination, rounded so that engines agree on it despite rounding errors."""
    numbers, factor = set(column_names(dimensions, Scaled)), random.Random(0).uniform
    terms = [
        f"{name if name in numbers else f'{name} % {_PRIME}'} * {double(factor(1, 2) * 2**22)}"
        for name in _contents(dimensions)
    ]
    return f"cast(floor(abs({balanced(terms, '+')})) as bigint)"
