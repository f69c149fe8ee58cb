"""A work table of class counts by value, which every discretiser reads in place of the rows."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.engines.base import Engine
from sqlfs.engines.templates import comma_list, union_all
from sqlfs.preparation.discretize.grid import Grid
from sqlfs.preparation.labelled import LabelledRows, chunks
from sqlfs.preparation.profile import COUNTED_VALUES, Profile

Cuts = dict[int, tuple[float, ...]]
Counted = tuple[Floats, Floats]
"""A column's sorted values, and their counts by class and value."""

_COLUMNS_PER_FETCH = 64
_CROWDED_SHARE = 0.04
# A column that is still crowded after this many finer grids spans many magnitudes. It stays exact.
_MAX_REFINEMENTS = 3


@dataclass(frozen=True)
class Cells:
    engine: Engine
    table: str
    features: tuple[int, ...]
    on_grid: frozenset[int]
    """The features whose values were rounded up to a grid."""
    classes: int
    values: int
    """About how many it has, over all features."""

    def fetch(self) -> Iterator[tuple[int, Counted]]:
        for features in chunks(self.features, _COLUMNS_PER_FETCH):
            fetched = self.engine.arrays(self.of(features))
            for feature in features:
                own = fetched["feature"] == feature
                values, places = np.unique(fetched["value"][own], return_inverse=True)
                counts = np.zeros((self.classes, len(values)))
                counts[fetched["label"][own], places] = fetched["n"][own]
                yield feature, (values, counts)

    def of(self, features: Iterable[int]) -> str:
        return self.engine.select("*", self.table, f"feature in ({comma_list(features)})")

    def cuts(self, features: Iterable[int], gaps: Iterable[tuple[int, float, float]]) -> Cuts:
        """A cut in each gap, which is given as its feature and the values on either side."""
        points: dict[int, list[float]] = {feature: [] for feature in features}
        for feature, below, above in gaps:
            # A grid value is already the upper edge of its rows.
            on_edge = feature in self.on_grid and math.isfinite(below)
            points[feature].append(below if on_edge else midpoint(below, above))
        return {feature: tuple(sorted(cuts)) for feature, cuts in points.items()}


def midpoint(below: float, above: float) -> float:
    """A finite number from `below` up to but not including `above`: halfway, where there is one."""
    if below == -math.inf:
        return math.nextafter(above, -math.inf)
    halfway = below / 2 + above / 2
    tidy = float(f"{halfway:.15g}")
    return next(cut for cut in (tidy, halfway, below) if below <= cut < above)


@contextmanager
def count_cells(
    rows: LabelledRows, profiles: Mapping[int, Profile], *, exact: bool
) -> Iterator[Cells]:
    """Unless `exact`, columns with very many values are rounded to a grid, which spares a sort."""
    engine = rows.engine
    values = {feature: profile.as_double(rows) for feature, profile in profiles.items()}
    grids = {
        feature: Grid(values[feature]).refined(profile.low, profile.high)
        for feature, profile in profiles.items()
        if not exact and profile.distinct > COUNTED_VALUES
    }

    def count(features: Iterable[int]) -> list[str]:
        rounded = {each: grids[each].sql if each in grids else values[each] for each in features}
        return rows.over_stacks("preparation/cells", rounded)

    table = engine.materialize(union_all(count(values)))
    unsettled = grids
    for refinement in range(1 + _MAX_REFINEMENTS):
        unsettled = _refine_where_crowded(rows, table, unsettled)
        if not unsettled:
            break
        if refinement == _MAX_REFINEMENTS:
            unsettled = {feature: Grid(values[feature]) for feature in unsettled}
        grids |= unsettled
        settled = comma_list([-1, *values.keys() - unsettled.keys()])
        kept = engine.select("*", table, f"feature in ({settled})")
        coarser, table = table, engine.materialize(union_all([kept, *count(unsettled)]))
        engine.release(coarser)
    # A count of very many values may be far too low, unless a grid bounds it.
    sizes = {
        f: p.distinct if p.distinct <= COUNTED_VALUES else rows.stored for f, p in profiles.items()
    }
    size = sum((sizes | {f: COUNTED_VALUES for f, grid in grids.items() if grid.zones}).values())
    yield Cells(engine, table, tuple(values), frozenset(grids), len(rows.class_names), size)
    engine.release(table)


def _refine_where_crowded(
    rows: LabelledRows, table: str, grids: Mapping[int, Grid]
) -> dict[int, Grid]:
    """Finer grids for columns that an outlier or a long tail squeezes into a few steps."""
    if not grids:
        return {}
    least = math.ceil(_CROWDED_SHARE * rows.count)
    statement = rows.engine.sql("preparation/crowded_cells", cells=table, least=least)
    crowded = sorted(cell for cell in rows.engine.rows(statement) if cell[0] in grids)
    within = [grids[feature].values_rounded_to(value) for feature, value in crowded]
    ranges = rows.aggregate(within, ["min({0})", "max({0})"])
    finer: dict[int, Grid] = {}
    for (feature, _), (low, high) in zip(crowded, ranges, strict=True):
        if low < high:
            finer[feature] = finer.get(feature, grids[feature]).refined(low, high)
    return finer
