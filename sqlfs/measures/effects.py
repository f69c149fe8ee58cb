"""Marginal effects: the target's mean, rate or classes' shares across a column's bins."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from sqlfs.engines.base import Engine
from sqlfs.engines.table import SHORT_ROWS, Family
from sqlfs.engines.templates import bisect_case, comma_list, double, union_all
from sqlfs.model.binning import quantile_cuts, round_between
from sqlfs.model.rows import Rows
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample.inputs import HOUR, MONTH, WEEKDAY
from sqlfs.results import Effect

# As many as a small picture can label.
_RANGES, _MAX_VALUES = 8, 12
# With more classes, a bin lists only those that occur in it.
_MAX_LISTED_CLASSES = 20
PART_NAMES = {
    HOUR: [f"{hour:02}:00" for hour in range(24)],
    WEEKDAY: ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"],
    MONTH: ["", "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"],
}
MISSING, OTHER = "missing", "other values"
_MISSING = 2**20
# Where a value has so many rows, adding them up first takes less time than binning each.
_COPIES_TO_SUM = 500
_EVENTS = {"true", "yes", "y", "1", "1.0"}


class _Bins(NamedTuple):
    sql: str
    """A bin's number, for a value that is not missing."""
    label: Callable[[int, Any, Any], str]
    """From that number, and the least and the greatest value in the bin."""
    has_ranges: bool = False


def measure_effects(
    dataset: Dataset, sample: Rows, indices: Sequence[int], keys: Collection[int] = ()
) -> tuple[Effect, ...]:
    """Of some inputs, exactly and on all rows. The sample only suggests the bins. The numbers among
    the `keys` are only labels, whose ranges would mean nothing."""
    rows, inputs = dataset.rows, [sample.sample.inputs[index] for index in indices]
    bins = [_bins_of(dataset, sample, index, index in keys) for index in indices]
    carried = {
        "frequency": rows.frequency,
        "mass": rows.mass,
        "number": rows.event or rows.number or "0",
    }
    profiles = [dataset.usable[each.feature] for each in inputs]
    # Integers are grouped fastest as they are.
    values = {
        f"v{at}": profiles[at].value(rows) if each.is_integer else each.value
        for at, each in enumerate(inputs)
    }
    is_summed = [each.distinct * _COPIES_TO_SUM <= rows.stored for each in profiles]
    narrow = None
    if rows.event and inputs:
        timed = rows.select(carried | values | {"duration": str(rows.number)})
        narrow = rows.engine.sql("measures/expected_events", rows=timed)
    carried["exposure"] = rows.exposure or "1"
    if not narrow and rows.stored <= SHORT_ROWS < len(inputs) * dataset.width:
        # Each scan is planned for the table's whole width.
        narrow = rows.select(carried | values)
    if narrow:
        table = rows.engine.materialize(narrow)
        rows = replace(rows, relation=table, row_number=None, label="label", has_label="true")
        carried, values = ({name: name for name in each} for each in (carried, values))
    queries = [
        rows.engine.sql(
            "measures/effects",
            feature=at,
            rows=rows.select(carried | {"stored": values[f"v{at}"]}),
            value="cast(stored as double)" if inputs[at].is_integer else "stored",
            sum="sum" * is_summed[at],
            grouping=f"group by stored{', label' * (not rows.number)}" * is_summed[at],
            bin=f"case when value is null then {_MISSING} else {bins[at].sql} end",
            bound="value" if bins[at].has_ranges else "cast(null as double)",
            label=0 if rows.number else "label",
        )
        for at in range(len(inputs))
    ]
    cells: dict[tuple[int, int], dict[int, Any]] = defaultdict(dict)
    for at, code, label, *sums in rows.engine.rows(union_all(queries)) if queries else ():
        cells[at, code][label] = sums
    effects, positions = [], [0] * len(inputs)
    whole = sum(own[1] for (at, _), each in cells.items() if not at for own in each.values())
    for (at, code), by_class in sorted(cells.items()):
        counts, masses, totals, exposures, lows, highs = zip(*by_class.values(), strict=True)
        low, high = (None, None) if lows[0] is None else (min(lows), max(highs))
        positions[at] += 1
        text = MISSING if code == _MISSING else bins[at].label(code, low, high)
        where = dataset.usable[inputs[at].feature].name, positions[at], text, sum(counts)
        if rows.number:
            # Rows that are all censored before the first event have as many as expected: none.
            mean = rounded(sum(totals) / sum(exposures)) if sum(exposures) else 1.0
            exposure = rounded(sum(exposures) / whole * rows.count) if rows.companion else None
            effects.append(Effect(*where, None, mean, low, high, exposure))
            continue
        many, mass = len(rows.class_names) > _MAX_LISTED_CLASSES, sum(masses)
        effects += [
            Effect(
                *where,
                rows.class_names[label],
                by_class.get(label, (0, 0))[1] / mass,
                low,
                high,
            )
            for label in (sorted(by_class) if many else range(len(rows.class_names)))
        ]
    return tuple(effects)


def described_class(classes: Sequence[str], effects: Sequence[Effect]) -> str:
    """Of two classes, the one named like "yes" or, if there is none, the rarer one."""
    sizes = {c: sum(e.rows * e.target_mean for e in effects if e.class_ == c) for c in classes}
    return min(reversed(classes), key=lambda label: (label.lower() not in _EVENTS, sizes[label]))


def rounded(value: float) -> float:
    """Threads add doubles in any order, which shows in the last digits."""
    return float(f"{value:.10g}")


def _by_value(engine: Engine, values: Sequence[str | float], labels: Sequence[str]) -> _Bins:
    whens = " ".join(f"when {engine.constant(value)} then {at}" for at, value in enumerate(values))
    # Most rows of a key have none of the values, which one test shows faster than a test for each.
    listed = f"value in ({comma_list(map(engine.constant, values))})"
    sql = (
        f"case when {listed} then case value {whens} end else {len(values)} end" if values else "0"
    )
    return _Bins(sql, lambda code, *_: [*labels, OTHER][code])


def _bins_of(dataset: Dataset, sample: Rows, index: int, is_key: bool) -> _Bins:
    each, engine = sample.sample.inputs[index], dataset.rows.engine
    profile = dataset.usable[each.feature]
    if part := each.part:
        return _Bins("cast(value as integer)", lambda code, *_: PART_NAMES[part][code])
    if not each.is_ordered:
        values = [value for value in sample.categories[index] if value is not None][:_MAX_VALUES]
        return _by_value(engine, values, values)
    distinct, counts = sample.distinct(index)
    if is_key:
        commonest = distinct[np.argsort(-counts, kind="stable")[:_MAX_VALUES]].tolist()
        return _by_value(engine, commonest, [f"{value:.0f}" for value in commonest])
    ends = quantile_cuts(distinct, counts, _RANGES if len(distinct) > _MAX_VALUES else _MAX_VALUES)
    write = value_writer(profile.column.family is Family.TEMPORAL and profile.column.sql_type)
    cuts = [
        _tidy_cut(distinct, counts, at, ends) for at in np.searchsorted(distinct, ends).tolist()
    ]
    is_whole = profile.is_integer or write is not _number

    def label(code: int, low: float, high: float) -> str:
        if low == high or is_whole or not cuts:
            return write(low) if low == high else f"{write(low)} to {write(high)}"
        lower = [f"over {write(cuts[code - 1])}"] if code else []
        return " ".join(lower + ([f"up to {write(cuts[code])}"] if code < len(cuts) else []))

    return _Bins(bisect_case("value", [double(cut) for cut in cuts]), label, has_ranges=True)


def _tidy_cut(distinct: Any, counts: Any, at: int, ends: Any) -> float:
    """A round number near the value at `at`, which moves only a few rare values to another bin."""
    reach = len(distinct) // (8 * len(ends) + 8)
    near = slice(max(at - reach, 0), at + reach + 2)
    is_smooth = counts[near].max() <= 3 * np.median(counts) + 2
    low, high = distinct[near][[0, -1]] if is_smooth else distinct[at : at + 2]
    return round_between(float(low), float(high))


def _number(value: float) -> str:
    return f"{value:z,.12g}" if abs(value) >= 10_000 else f"{value:z.12g}"


def value_writer(sql_type: str | bool) -> Callable[[float], str]:
    """How to write a column's values, given its type if it is temporal."""

    def moment(seconds: float) -> str:
        try:
            text = str(datetime(1970, 1, 1) + timedelta(seconds=round(seconds)))
        except OverflowError:
            return _number(seconds)
        return text[11:] if sql_type == "TIME" else text.removesuffix(" 00:00:00")

    return moment if str(sql_type).startswith(("DATE", "TIME")) else _number
