"""The work table of contextual merit, with the labels of a permutation test.

A *point* is a set of equal rows, and a *query point* is one whose neighbours are searched for.
Each point has a class in each *permutation* of the classes, of which number 0 is the real one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from typing import NamedTuple

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import (
    aliased,
    bisect_case,
    comma_list,
    double,
    seeded_hash,
    values_list,
)
from sqlfs.measures.merit.rows import BUCKETS, Rows
from sqlfs.measures.merit.sampling import query_quotas
from sqlfs.measures.merit.scaling import Dimension, column_names

BATCHES = 64
"""Points fall into this many random batches, whose spread gives the standard errors."""


class Totals(NamedTuple):
    points: int
    query_points: int
    query_rows: int
    weight: float
    """How many of the table's rows the query rows stand for."""


@dataclass(frozen=True)
class Points:
    engine: Engine
    table: str
    pivots: str
    """A work table with a small random sample of the points."""
    totals: Totals
    dimensions: Sequence[Dimension]
    class_counts: Sequence[int]
    permutations: range

    @property
    def labels(self) -> list[str]:
        return [f"label{n}" for n in self.permutations]

    @property
    def ks(self) -> list[int]:
        """How many neighbours a row of each class has: log2 of the rows of other classes."""
        rows = sum(self.class_counts)
        return [max(1, (rows - size).bit_length() - 1) for size in self.class_counts]


def totals_below(engine: Engine, table: str, end: int) -> Totals:
    return Totals(*engine.rows(engine.sql("merit/totals", points=table, end=end))[0])


def build_points(rows: Rows, sample: int | str | None, permuted: int, seed: int) -> Points:
    """`permuted` is how many permutations there are besides the real classes."""
    engine, sizes, permutations = rows.engine, rows.class_counts, range(1 + permuted)
    seeds = count(100 * seed)

    def shuffled(relation: str, *keys: str) -> str:
        draw = seeded_hash(keys, next(seeds))
        return engine.sql("merit/shuffled", rows=relation, hash=draw, buckets=BUCKETS)

    strata = engine.sql(
        "merit/strata", rows=rows.table, permutations=values_list(zip(permutations))
    )
    positions = {
        f"position{n}": f"max(case when permutation = {n} then position end)" for n in permutations
    }
    class_ends = [*map(str, accumulate(sizes[:-1]))]
    labels = {f"label{n}": bisect_case(f"position{n}", class_ends) for n in permutations}
    merged = engine.materialize(
        engine.sql(
            "merit/merged",
            shuffled=shuffled(f"({strata})", "row_id", "permutation"),
            classes=values_list(zip(count(), sizes, query_quotas(sizes, sample))),
            positions=aliased(positions),
            permuted=aliased(labels | {"label0": "label"}),
            labels=comma_list(labels),
        )
    )
    batch_hash, pivot_hash = (seeded_hash(["content_id"], next(seeds)) for _ in range(2))
    columns = comma_list(column_names(rows.dimensions))
    table = engine.materialize(
        engine.sql(
            "merit/points",
            shuffled=shuffled(merged, "row_id"),
            rows=rows.table,
            labels=comma_list(labels),
            columns=columns,
            batch=f"cast(floor({batch_hash} * {BATCHES}) as integer)",
            # More pivots cost pairs, and fewer prune less: the sum is least near a square root.
            is_pivot=f"{pivot_hash} < {double(4 / math.sqrt(rows.distinct))}",
        )
    )
    engine.release(merged)
    pivots = engine.sql("merit/select", columns="*", table=table, condition="is_pivot")
    totals = totals_below(engine, table, sum(sizes))
    return Points(
        engine, table, engine.materialize(pivots), totals, rows.dimensions, sizes, permutations
    )
