"""Marginal effects: the target's mean, or its classes' shares, across a column's bins."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np

from sqlfs.engines.table import Family
from sqlfs.engines.templates import bisect_case, comma_list, double
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.binning import ORDERED_BINS
from sqlfs.preparation.sample.inputs import HOUR, MONTH, WEEKDAY, Input
from sqlfs.results import Effect

# As many as a small picture can label.
_RANGES, _MAX_VALUES = 8, 12
# With more classes, a bin lists only those that occur in it.
_MAX_LISTED_CLASSES = 20
_PART_NAMES = {
    HOUR: [f"{hour:02}:00" for hour in range(24)],
    WEEKDAY: ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    MONTH: ["", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
}


@dataclass(frozen=True)
class _Bins:
    sql: str
    """An index into `labels`, for a value that is not missing."""
    labels: list[str]


def measure_effects(dataset: Dataset, sample: Sample, indices: Sequence[int]) -> tuple[Effect, ...]:
    """Of some inputs, exactly and on all rows. The sample only suggests the bins."""
    if not indices:
        return ()
    rows, engine = dataset.rows, dataset.rows.engine
    bounds: dict[int, list[Any]] = defaultdict(list)
    for is_ordered, table in sample.bins.items():
        count = ORDERED_BINS if is_ordered else _MAX_VALUES
        query = engine.sql("sample/bin_bounds", bins=table, inputs=comma_list(indices), count=count)
        for index, *found in engine.rows(query):
            bounds[index].append(found)
    inputs = [sample.inputs[index] for index in indices]
    bins = [_bins_of(dataset, sample.inputs[index], bounds[index]) for index in indices]
    codes = {
        at: f"case when {each.value} is null then {len(its.labels)} else {its.sql} end"
        for at, (each, its) in enumerate(zip(inputs, bins, strict=True))
    }
    found = rows.fetch_stacked("measures/effects", codes, label=0 if rows.number else "label")
    cells: dict[tuple[int, int], dict[int, Any]] = defaultdict(dict)
    for at, code, label, *sums in found:
        cells[at, code][label] = sums
    effects, positions = [], [0] * len(inputs)
    for (at, code), by_class in sorted(cells.items()):
        n, mass, total = (sum(each) for each in zip(*by_class.values(), strict=True))
        positions[at] += 1
        where = (
            dataset.usable[inputs[at].feature].name,
            positions[at],
            [*bins[at].labels, "missing"][code],
            n,
        )
        if rows.number:
            # Threads add doubles in any order, which shows in the last digits.
            effects.append(Effect(*where, None, float(f"{total / mass:.10g}")))
            continue
        many = len(rows.class_names) > _MAX_LISTED_CLASSES
        effects += [
            Effect(*where, rows.class_names[label], by_class.get(label, (0, 0))[1] / mass)
            for label in (sorted(by_class) if many else range(len(rows.class_names)))
        ]
    return tuple(effects)


def _bins_of(dataset: Dataset, each: Input, bounds: list[Any]) -> _Bins:
    """`bounds` has each of the sample's bins: its lowest and highest value, and its weight."""
    engine, profile = dataset.rows.engine, dataset.usable[each.feature]
    if each.part:
        return _Bins(f"cast({each.value} as integer)", _PART_NAMES[each.part])
    write = _writer(profile.column.family is Family.TEMPORAL and profile.column.sql_type)
    if not each.is_ordered or (len(bounds) <= _MAX_VALUES and all(a == b for a, b, _ in bounds)):
        values = [low for low, _, _ in bounds]
        whens = " ".join(
            f"when {engine.constant(value)} then {at}" for at, value in enumerate(values)
        )
        labels = [write(value) if each.is_ordered else value for value in values]
        sql = f"case {each.value} {whens} else {len(values)} end" if values else "0"
        return _Bins(sql, [*labels, "other values"])
    upto = np.cumsum([weight for *_, weight in bounds])
    gaps = {
        int(np.abs(upto[:-1] - share).argmin())
        for share in np.linspace(0, upto[-1], _RANGES + 1)[1:-1]
    }
    unit = 86_400 if write is not _number and profile.high - profile.low > 30 * 86_400 else 1
    cuts = sorted({unit * _round_between(*(v / unit for v in _leeway(bounds, at))) for at in gaps})
    between = [f"{write(low)} to {write(high)}" for low, high in pairwise(cuts)]
    labels = [f"up to {write(cuts[0])}", *between, f"over {write(cuts[-1])}"]
    return _Bins(bisect_case(each.value, [double(cut) for cut in cuts]), labels)


def _leeway(bounds: list[Any], at: int) -> tuple[float, float]:
    """Where a cut between two bins may lie: from the middle of one to that of the next."""
    (low, high, _), (next_low, next_high, _) = bounds[at : at + 2]
    if low == high:
        return high, high
    return low / 2 + high / 2, next_low / 2 + next_high / 2 if next_low < next_high else high


def _round_between(low: float, high: float) -> float:
    """The number with the fewest digits in a range."""
    if not math.isfinite(high - low):
        return low if math.isfinite(low) else high
    middle = low / 2 + high / 2
    rounded = (float(f"{middle:.{digits}g}") for digits in range(1, 18))
    return next((each for each in (0.0, *rounded) if low <= each <= high), low)


def _number(value: float) -> str:
    return f"{value:z,.12g}" if abs(value) >= 10_000 else f"{value:z.12g}"


def _writer(sql_type: str | bool) -> Callable[[float], str]:
    """How to write a column's values, given its type if it is temporal."""

    def moment(seconds: float) -> str:
        try:
            text = str(datetime(1970, 1, 1) + timedelta(seconds=round(seconds)))
        except OverflowError:
            return _number(seconds)
        return text[11:] if sql_type == "TIME" else text.removesuffix(" 00:00:00")

    return moment if str(sql_type).startswith(("DATE", "TIME")) else _number
