"""The work table of contextual merit.

A *point* is a set of equal rows, and a *seeker* is one that looks for neighbours. A *labelling*
gives each point a class: number 0 is the real one, and the others are shuffles of it.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import bisect_case, comma_list, double, seeded_hash, values_list
from sqlfs.measures.merit.distance import (
    NO_ROUGH_DISTANCE,
    Distance,
    RoughDistance,
    exact_distance,
    rough_distance,
)
from sqlfs.measures.merit.scaling import Field, scale_rows
from sqlfs.options import MeritOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.labelled import LabelledRows

UNSAMPLED_ROWS = 10_000
FEWEST_SEEKERS = 1_000
MOST_SHUFFLES = 8
TEAMS = 64

_FEWEST_OF_A_CLASS = 10
_SHUFFLED_VALUES = 300_000
_WEIGHT_UNIT = 1024
_FEW_PAIRS = 40_000
"""Measuring this many exactly takes less time than planning the rough scan."""


@dataclass(frozen=True)
class Seekers:
    points: int
    rows: int
    weight: float
    """How many of the table's rows they stand for."""


@dataclass(frozen=True)
class Points:
    engine: Engine
    table: str
    scouts: str
    """A work table of a few of the points."""
    count: int
    fields: tuple[Field, ...]
    exact: Distance
    rough: RoughDistance
    class_counts: tuple[int, ...]
    labellings: range

    @property
    def is_raw(self) -> bool:
        return len(self.labellings) == 1

    @property
    def most_k(self) -> int:
        return neighbour_count(sum(self.class_counts) - min(self.class_counts))

    @property
    def k(self) -> str:
        """SQL for a point's number of neighbours in the labelling that `labelling` names."""
        return f"case labelling {' '.join(f'when {n} then k{n}' for n in self.labellings)} end"

    def release(self) -> None:
        self.engine.release(self.table)
        self.engine.release(self.scouts)

    def seekers_below(self, end: int) -> Seekers:
        statement = self.engine.sql("merit/seekers", points=self.table, end=end)
        [(points, rows, weight)] = self.engine.rows(statement)
        return Seekers(points, rows, weight / _WEIGHT_UNIT)


def neighbour_count(rows_of_other_classes: int) -> int:
    return max(1, rows_of_other_classes.bit_length() - 1)


def seeker_quotas(class_counts: Sequence[int], sample: int | str | None) -> list[int]:
    """How many rows of each class seek: in proportion, but with a floor for rare classes."""
    rows = sum(class_counts)
    if sample is None:
        sample = max(FEWEST_SEEKERS, UNSAMPLED_ROWS**2 // rows)
    if isinstance(sample, str) or sample >= rows:
        return list(class_counts)
    floor = max(1, min(_FEWEST_OF_A_CLASS, sample // len(class_counts)))
    floors = [min(size, floor) for size in class_counts]
    spare_rows = [size - least for size, least in zip(class_counts, floors, strict=True)]
    spare = max(int(sample) - sum(floors), 0)
    # Rounding the running total makes the parts add up exactly.
    ends = [spare * upto // max(rows - sum(floors), 1) for upto in accumulate(spare_rows)]
    return [f + end - start for f, start, end in zip(floors, [0, *ends], ends, strict=False)]


def shuffle_count(rows: int, different_rows: int, columns: int) -> int:
    """More shuffles steady a small table's score; they also keep equal rows from merging."""
    affordable = min(
        _SHUFFLED_VALUES // (rows * columns), 2 * MOST_SHUFFLES * different_rows // rows
    )
    return max(1, min(MOST_SHUFFLES, affordable))


def build_points(dataset: Dataset, options: MeritOptions) -> Points:
    engine, rows = dataset.rows.engine, dataset.rows
    scaled = scale_rows(rows, dataset.usable)
    names = scaled.names()
    cells = engine.materialize(
        engine.sql(
            "merit/cells",
            rows=scaled.query,
            fields=comma_list(names),
            order=comma_list(f"{name} asc" for name in names),
        )
    )
    [(cell_count,)] = engine.rows(f"select count(*) from {cells} where place = cell")
    shuffles = 0 if options.raw else shuffle_count(rows.count, cell_count, len(scaled.fields))
    few_pairs = cell_count * rows.count * (1 + shuffles) <= _FEW_PAIRS
    rough = NO_ROUGH_DISTANCE if few_pairs else rough_distance(scaled)
    # More scouts cost pairs, fewer let more candidates through: the sum is least near a root.
    scout_share = 4 / math.sqrt(cell_count)
    seeds = count(100 * int(options.seed))
    team = f"cast(floor({seeded_hash(['cell'], next(seeds))} * {TEAMS}) as integer)"
    is_scout = f"{seeded_hash(['cell'], next(seeds))} < {double(scout_share)}"
    table = engine.materialize(
        engine.sql(
            "merit/points",
            team=team,
            scout=is_scout,
            draw=_draw(rows, cells, options.sample, shuffles, seeds),
            cells=cells,
            fields=comma_list(names),
            rough="".join(f"{value} as {name}, " for name, value in rough.rounded.items()),
        )
    )
    engine.release(cells)
    [(size,)] = engine.rows(f"select count(*) from {table}")
    scouts = engine.materialize(f"select * from {table} where scout")
    labellings = range(1 + shuffles)
    return Points(
        engine,
        table,
        scouts,
        size,
        scaled.fields,
        exact_distance(scaled),
        rough,
        rows.class_counts,
        labellings,
    )


def _draw(
    rows: LabelledRows, cells: str, sample: int | str | None, shuffles: int, seeds: Iterator[int]
) -> str:
    sizes = rows.class_counts
    last_tickets = [str(upto) for upto in accumulate(sizes[:-1])]
    shuffled = range(1, 1 + shuffles)
    labels = [f"label{n}" for n in range(1 + shuffles)]
    dealt = ["label", *(bisect_case(f"ticket{n}", last_tickets) for n in shuffled)]
    return rows.engine.sql(
        "merit/draw",
        cells=cells,
        classes=values_list(zip(count(), sizes, seeker_quotas(sizes, sample))),
        turn_hash=seeded_hash(["copy"], next(seeds)),
        id_hash=seeded_hash(["first_copy"], next(seeds)),
        tickets="".join(
            f"row_number() over (order by {seeded_hash(['copy'], next(seeds))} asc, copy asc) as ticket{n},"
            for n in shuffled
        ),
        dealt=comma_list(f"{value} as {name}" for value, name in zip(dealt, labels, strict=True)),
        labels=comma_list(labels),
        ks=comma_list(f"{_k_of(label, sizes)} as k{n}" for n, label in enumerate(labels)),
    )


def _k_of(label: str, sizes: Sequence[int]) -> str:
    rows = sum(sizes)
    usual = neighbour_count(rows - min(sizes))
    labels_by_k = defaultdict(list)
    for number, size in enumerate(sizes):
        labels_by_k[neighbour_count(rows - size)].append(number)
    del labels_by_k[usual]
    whens = [f"when {label} in ({comma_list(some)}) then {k}" for k, some in labels_by_k.items()]
    return f"case {' '.join(whens)} else {usual} end" if whens else str(usual)
