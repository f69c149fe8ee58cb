"""Turns a model into rows of the results tables."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sqlfs.engines.base import Arrays
from sqlfs.engines.duckdb.engine import duckdb_type, family_of
from sqlfs.engines.table import Family
from sqlfs.measures.effects import PART_NAMES, value_writer
from sqlfs.results.model import Axis, Lookup, Model, Slope

Record = dict[str, Any]

MIN_BULK_ROWS = 1000
"""Fewer rows are not worth a statement of their own."""
# One of DuckDB's row groups, which it can write out at once. Only so many labels exist at a time.
_MAX_BULK_ROWS = 122_880
_MISSING = {"kind": "missing", "label": "missing"}


class Bulk(NamedTuple):
    """Many rows of a table."""

    shared: Record
    columns: Arrays
    """A matrix holds a list for each row."""


def model_columns(model: Model) -> Record:
    """What `sqlfs_runs` holds of a model."""
    return {
        "classes": model.classes,
        "link": model.link,
        "prediction_low": model.low,
        "prediction_high": model.high,
        "class_weights": model.class_weights or None,
    }


def model_rows(model: Model, sql_types: Mapping[str, str]) -> Iterator[tuple[str, Record | Bulk]]:
    """Each with its table."""
    yield "sqlfs_points", {"term": 0, "bins": (), "points": model.constant}
    terms: list[Slope | Lookup] = [*model.slopes, *model.lookups]
    for number, term in enumerate(terms, 1):
        yield from (("sqlfs_points", each) for each in _points(term, {"term": number}))
        axes: Sequence[Axis | Slope] = [term] if isinstance(term, Slope) else term.axes
        for place, axis in enumerate(axes, 1):
            where = {"term": number, "axis": place, "name": axis.name, "part": axis.part}
            yield from (("sqlfs_bins", each) for each in _bins(axis, sql_types, where))
    for at, loadings in enumerate(model.loadings):
        own = {"position": at + 1, "class": model.classes[at], "loadings": loadings}
        yield "sqlfs_loadings", own


def bin_labels(axis: Axis, sql_types: Mapping[str, str]) -> list[str]:
    """As `sqlfs_bins` has them, of an axis of a card: ranges of a number, or labels."""
    if axis.values is not None:
        return [*("missing" if x is None else str(x) for x in axis.values), "other values"]
    sql_type = duckdb_type(sql_types.get(axis.name, "DOUBLE"))
    return [each["label"] for each in _describe(axis, sql_type)]


def _points(term: Slope | Lookup, where: Record) -> Iterator[Record | Bulk]:
    if isinstance(term, Slope):
        yield where | {"bins": (0,), "points": term.points}
    elif term.points:
        bins, points = term.as_arrays()
        for part in _parts(len(bins)):
            yield from _rows(where, {"bins": bins[part], "points": points[part]})


def _bins(axis: Axis | Slope, types: Mapping[str, str], where: Record) -> Iterable[Record | Bulk]:
    sql_type = duckdb_type(types.get(axis.name, "DOUBLE"))
    if isinstance(axis, Axis) and axis.values is not None:
        return _value_bins(axis, sql_type, where)
    if isinstance(axis, Axis) and axis.minus:
        where, sql_type = where | {"minus": axis.minus, "factor": axis.factor}, "DOUBLE"
    return (where | own | {"bin": at} for at, own in enumerate(_describe(axis, sql_type)))


def _value_bins(axis: Axis, sql_type: str, where: Record) -> Iterator[Record | Bulk]:
    bins, values = axis.as_arrays()
    for part in _parts(len(bins)):
        own = values[part]
        if axis.has_text:
            kind, columns = "text", {"label": own, "value": own}
        else:
            labels = _number_labels(own.tolist(), axis.part, sql_type)
            kind, columns = "number", {"label": np.array(labels, object), "high": own}
        yield from _rows(where | {"kind": kind}, {"bin": bins[part]} | columns)
    if len(bins) < axis.size - 1:
        yield where | _MISSING | {"bin": axis.missing_bin}
    yield where | {"kind": "other", "label": "other values", "bin": axis.size - 1}


def _number_labels(values: list[float], part: str | None, sql_type: str) -> list[str]:
    if part:
        return [PART_NAMES[part][int(value)] for value in values]
    write = value_writer(sql_type)
    # The usual twelve digits would give long keys the same label.
    exact_from = 1e12 if family_of(sql_type) is Family.INTEGER else math.inf
    return [f"{value:,.0f}" if abs(value) >= exact_from else write(value) for value in values]


def _parts(rows: int) -> Iterator[slice]:
    return (slice(start, start + _MAX_BULK_ROWS) for start in range(0, rows, _MAX_BULK_ROWS))


def _rows(shared: Record, columns: Arrays) -> Iterator[Record | Bulk]:
    if len(next(iter(columns.values()))) >= MIN_BULK_ROWS:
        yield Bulk(shared, columns)
    else:
        for row in zip(*(each.tolist() for each in columns.values()), strict=True):
            yield shared | dict(zip(columns, row, strict=True))


def _describe(axis: Axis | Slope, sql_type: str) -> Iterator[Record]:
    """A slope, or the ranges of an axis."""
    write = value_writer(not axis.part and sql_type)
    names = PART_NAMES[axis.part] if axis.part else None
    if isinstance(axis, Slope):
        low, high, centre = (write(float(f"{x:.10g}")) for x in (axis.low, axis.high, axis.centre))
        is_time = not names and family_of(sql_type) is Family.TEMPORAL
        per = f"per {'second' if is_time else 'unit'}"
        label = {
            axis.low: f"{per} above {centre}, up to {high}",
            axis.high: f"taken off {per} below {centre}, down to {low}",
        }.get(axis.centre, f"{per} above {centre}, from {low} to {high}")
        yield vars(axis) | {"kind": "slope", "label": label}
    else:
        yield _MISSING
        cuts = axis.cuts or ()
        # A special code's bin begins at the last double before it.
        before = {math.nextafter(cut, -math.inf): cut for cut in cuts if math.isfinite(cut)}
        for above, upto in pairwise([None, *cuts, None]):
            upper = {"under": before[upto]} if upto in before else {"up to": upto}
            ends = {"over": above} | upper
            label = " ".join(f"{word} {write(x)}" for word, x in ends.items() if x is not None)
            # Where the values are whole, name the first and the last that the range holds.
            if names:
                first = 0 if above is None else math.floor(above) + 1
                held = [*filter(None, names[first : None if upto is None else int(upto) + 1])]
                label = " to ".join(dict.fromkeys([held[0], held[-1]]))
            elif above in before:
                label = write(before[above])
            elif family_of(sql_type) is Family.INTEGER and above is not None and upto is not None:
                label = " to ".join(dict.fromkeys(map(write, [above // 1 + 1, upto // 1])))
            yield {"kind": "range", "label": label or "any value", "low": above, "high": upto}
