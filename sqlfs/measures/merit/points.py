"""The work table of contextual merit, with the labels of a permutation test.

A *point* is a set of equal rows, and a *query point* is one whose neighbours are searched for.
Each point has a class in each *permutation* of the classes, of which number 0 is the real one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import (
    aliased,
    bisect_case,
    comma_list,
    double,
    seeded_hash,
    values_list,
)
from sqlfs.measures.merit.distance import approximate_inputs
from sqlfs.measures.merit.rows import BUCKETS, Rows
from sqlfs.measures.merit.sampling import query_quotas
from sqlfs.measures.merit.scaling import Dimension, Scaled, column_names

BATCHES = 64
"""Points fall into this many random batches, whose spread gives the standard errors."""

# Clamping to a window (see `approximate_inputs`) pays only with many numeric columns, where the
# slack is small beside a distance, and with enough pivots to show each column's tails.
_MIN_NUMBERS, _MIN_POINTS = 10, 1000
_MAX_SLACK_SHARE = 0.05  # More slack prunes so few pairs that the window saves nothing.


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
    rough: str
    """A work table of the same points, as the approximate distance reads them."""
    pivots: str
    """A work table with a small random sample of those."""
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
    engine, permutations = rows.engine, range(1 + permuted)
    table = _store_points(rows, sample, permutations, seed)
    dimensions = rows.dimensions
    numbers = column_names(dimensions, Scaled)
    if len(numbers) >= _MIN_NUMBERS and rows.distinct >= _MIN_POINTS:
        found = engine.arrays(engine.select(comma_list(numbers), table, "is_pivot"))
        dimensions = [_fitted(x, found[x.name]) if x.name in found else x for x in dimensions]
    kept = ["id", "weight", "is_pivot", *(f"label{n}" for n in permutations)]
    columns = comma_list([*kept, aliased(approximate_inputs(dimensions))])
    rough = engine.materialize(engine.select(columns, table))
    pivots = engine.materialize(engine.select("*", rough, "is_pivot"))
    totals = totals_below(engine, table, sum(rows.class_counts))
    return Points(engine, table, rough, pivots, totals, dimensions, rows.class_counts, permutations)


def _fitted(number: Dimension, values: NDArray[np.float64]) -> Dimension:
    """Gives a number a window around its median, if few of the sampled values lie outside it."""
    median = float(np.median(values))
    away = np.abs(values - median)
    fits = (away - 0.5).clip(0, 1).sum() < _MAX_SLACK_SHARE * away.clip(max=1).sum()
    return Scaled(number.name, median - 0.5) if fits else number


def _store_points(rows: Rows, sample: int | str | None, permutations: range, seed: int) -> str:
    engine, sizes, seeds = rows.engine, rows.class_counts, count(100 * seed)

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
    table = engine.materialize(
        engine.sql(
            "merit/points",
            shuffled=shuffled(merged, "row_id"),
            rows=rows.table,
            labels=comma_list(labels),
            columns=comma_list(column_names(rows.dimensions)),
            batch=f"cast(floor({batch_hash} * {BATCHES}) as integer)",
            # Pivots take time but tighten the radii. About 4 sqrt(points) of them do best.
            is_pivot=f"{pivot_hash} < {double(4 / math.sqrt(rows.distinct))}",
        )
    )
    engine.release(merged)
    return table
