"""The work table. A *point* is a set of equal rows; a *seeker* is one that looks for neighbours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import bisect_case, comma_list, double, lot, values_list
from sqlfs.measures.merit.distance import Distance, over_all_columns
from sqlfs.options import MeritOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.scaled import Field, scale_rows

UNSAMPLED_ROWS = 10_000
FEWEST_SEEKERS = 1_000
TEAMS = 64

_FEWEST_OF_A_CLASS = 10
_WEIGHT_UNIT = 1024


@dataclass(frozen=True)
class Labelling:
    """The columns of the work table that hold a point's class and its number of neighbours."""

    label: str
    k: str


REAL = Labelling("label", "k")
SHUFFLED = Labelling("shuffled", "shuffled_k")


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
    count: int
    fields: tuple[Field, ...]
    distance: Distance
    class_counts: tuple[int, ...]
    labellings: tuple[Labelling, ...]

    @property
    def most_k(self) -> int:
        return neighbour_count(sum(self.class_counts) - min(self.class_counts))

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
    floors = [min(count, floor) for count in class_counts]
    spare_rows = [count - least for count, least in zip(class_counts, floors, strict=True)]
    spare = max(int(sample) - sum(floors), 0)
    # Rounding the running total makes the parts add up exactly.
    ends = [spare * upto // max(rows - sum(floors), 1) for upto in accumulate(spare_rows)]
    return [f + end - start for f, start, end in zip(floors, [0, *ends], ends, strict=False)]


def build_points(dataset: Dataset, options: MeritOptions) -> Points:
    engine, rows = dataset.rows.engine, dataset.rows
    scaled = scale_rows(rows, dataset.usable)
    distance = over_all_columns(scaled)
    names = scaled.names()
    cells = engine.materialize(
        engine.sql(
            "merit/cells",
            rows=scaled.query,
            fields=comma_list(names),
            order=comma_list(f"{name} asc" for name in names),
        )
    )
    ticket_lot, turn_lot, id_lot, team_lot, scout_lot = (
        lot([number], 5 * options.seed + purpose)
        for purpose, number in enumerate(["copy", "copy", "first_copy", "cell", "cell"])
    )
    quotas = seeker_quotas(rows.class_counts, options.sample)
    last_tickets = [str(upto) for upto in accumulate(rows.class_counts[:-1])]
    draw = engine.sql(
        "merit/draw",
        cells=cells,
        classes=values_list(
            (label, neighbour_count(rows.count - size), size, quota)
            for label, (size, quota) in enumerate(zip(rows.class_counts, quotas, strict=True))
        ),
        shuffled="drawn.label" if options.raw else bisect_case("ticket", last_tickets),
        ticket_lot=ticket_lot,
        turn_lot=turn_lot,
        id_lot=id_lot,
    )
    [(cell_count,)] = engine.rows(f"select count(*) from {cells} where place = cell")
    # More scouts cost pairs, fewer let more candidates through: the sum is least near a root.
    scout_share = 6 / math.sqrt(cell_count)
    table = engine.materialize(
        engine.sql(
            "merit/points",
            draw=draw,
            cells=cells,
            fields=comma_list(names),
            rough="".join(f"{value} as {name}, " for name, value in distance.rounded.items()),
            team=f"cast(floor({team_lot} * {TEAMS}) as integer)",
            scout=f"{scout_lot} < {double(scout_share)}",
        )
    )
    engine.release(cells)
    [(count,)] = engine.rows(f"select count(*) from {table}")
    labellings = (REAL,) if options.raw else (REAL, SHUFFLED)
    return Points(engine, table, count, scaled.fields, distance, rows.class_counts, labellings)
