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
from sqlfs.measures.merit.sampling import permutation_count, query_quotas
from sqlfs.measures.merit.scaling import Dimension, column_names, scale_rows
from sqlfs.options import MeritOptions
from sqlfs.preparation.dataset import Dataset

BATCHES = 64
"""Points fall into this many random batches, whose spread gives the standard errors."""


class Totals(NamedTuple):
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
    count: int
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


def build_points(dataset: Dataset, options: MeritOptions) -> Points:
    engine, sizes = dataset.rows.engine, dataset.rows.class_counts
    scaled, dimensions = scale_rows(dataset.rows, dataset.usable)
    columns = comma_list(column_names(dimensions))
    order = comma_list(f"{name} asc" for name in column_names(dimensions))
    rows = engine.materialize(
        engine.sql("merit/numbered_rows", rows=scaled, columns=columns, order=order)
    )
    [(distinct,)] = engine.rows(engine.sql("merit/count", table=rows, condition="is_first"))
    permuted = 0 if options.raw else permutation_count(sum(sizes), distinct, len(dimensions))

    seeds = count(100 * int(options.seed))
    batch_hash, pivot_hash, turn_hash, id_hash = (
        seeded_hash([key], next(seeds))
        for key in ("content_id", "content_id", "row_id", "first_row")
    )
    by_turn = f"partition by label order by {turn_hash} asc, row_id asc"
    positions = {"turn": f"row_number() over ({by_turn})"}
    labels = {"label0": "label"}
    for n in range(1, 1 + permuted):
        row_hash = seeded_hash(["row_id"], next(seeds))
        positions[f"position{n}"] = f"row_number() over (order by {row_hash} asc, row_id asc)"
        labels[f"label{n}"] = bisect_case(f"position{n}", [*map(str, accumulate(sizes[:-1]))])
    table = engine.materialize(
        engine.sql(
            "merit/points",
            rows=rows,
            columns=columns,
            classes=values_list(zip(count(), sizes, query_quotas(sizes, options.sample))),
            positions=aliased(positions),
            permuted=aliased(labels),
            labels=comma_list(labels),
            id_hash=id_hash,
            batch=f"cast(floor({batch_hash} * {BATCHES}) as integer)",
            # More pivots cost pairs, and fewer prune less: the sum is least near a square root.
            is_pivot=f"{pivot_hash} < {double(4 / math.sqrt(distinct))}",
        )
    )
    engine.release(rows)
    [(size,)] = engine.rows(engine.sql("merit/count", table=table, condition="true"))
    pivots = engine.materialize(
        engine.sql(
            "merit/side", points=table, condition="is_pivot", columns=comma_list([*labels, columns])
        )
    )
    totals = totals_below(engine, table, size)
    return Points(engine, table, pivots, size, totals, dimensions, sizes, range(len(labels)))
