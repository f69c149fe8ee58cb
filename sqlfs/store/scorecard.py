"""Turns a model into rows of the results tables, and back."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

from sqlfs.engines.duckdb.engine import duckdb_type, family_of
from sqlfs.engines.table import Family
from sqlfs.measures.effects import PART_NAMES, value_writer
from sqlfs.results.model import IDENTITY, Axis, Lookup, Model, Points, Slope

Record = dict[str, Any]


def model_columns(model: Model) -> Record:
    """What `sqlfs_runs` holds of a model."""
    return {
        "classes": model.classes,
        "link": model.link,
        "prediction_low": model.low,
        "prediction_high": model.high,
        "class_weights": model.class_weights or None,
    }


def model_records(model: Model, sql_types: Mapping[str, str]) -> dict[str, list[Record]]:
    bins, points = [], [{"term": 0, "bins": (), "points": model.constant}]
    terms: list[Slope | Lookup] = [*model.slopes, *model.lookups]
    for number, term in enumerate(terms, 1):
        axes: Sequence[Axis | Slope] = [term] if isinstance(term, Slope) else term.axes
        cells = {(0,): term.points} if isinstance(term, Slope) else term.points
        points += [{"term": number, "bins": key, "points": own} for key, own in cells.items()]
        for place, axis in enumerate(axes, 1):
            where = {"term": number, "axis": place, "name": axis.name, "part": axis.part}
            sql_type = duckdb_type(sql_types.get(axis.name, "DOUBLE"))
            if isinstance(axis, Axis) and axis.minus:
                where |= {"minus": axis.minus, "factor": axis.factor}
                sql_type = "DOUBLE"
            described = _describe(axis, sql_type)
            bins += [where | each | {"bin": at} for at, each in enumerate(described)]
    loadings = [
        {"position": at + 1, "class": model.classes[at], "loadings": own}
        for at, own in enumerate(model.loadings)
    ]
    return {"sqlfs_bins": bins, "sqlfs_points": points, "sqlfs_loadings": loadings}


def _describe(axis: Axis | Slope, sql_type: str) -> Iterator[Record]:
    write = value_writer(not axis.part and sql_type)
    missing = {"kind": "missing", "label": "missing"}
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
    elif axis.values is not None:
        for value in axis.values:
            if value is None:
                yield missing
            elif isinstance(value, str):
                yield {"kind": "text", "label": value, "value": value}
            else:
                label = names[int(value)] if names else write(value)
                yield {"kind": "number", "label": label, "high": value}
        yield {"kind": "other", "label": "other values"}
    else:
        yield missing
        for above, upto in pairwise([None, *(axis.cuts or ()), None]):
            ends = {"over": above, "up to": upto}
            label = " ".join(f"{word} {write(x)}" for word, x in ends.items() if x is not None)
            # Where the values are whole, name the first and the last that the range holds.
            if names:
                first = 0 if above is None else math.floor(above) + 1
                held = [*filter(None, names[first : None if upto is None else int(upto) + 1])]
                label = " to ".join(dict.fromkeys([held[0], held[-1]]))
            elif family_of(sql_type) is Family.INTEGER and above is not None and upto is not None:
                label = " to ".join(dict.fromkeys(map(write, [above // 1 + 1, upto // 1])))
            yield {"kind": "range", "label": label or "any value", "low": above, "high": upto}


def read_model(run: Record, read: Callable[[str, str], list[Record]]) -> Model | None:
    """None if the run has no model, or if one of its tables was dropped."""
    cells: dict[int, dict[tuple[int, ...], Points]] = defaultdict(dict)
    for row in read("sqlfs_points", "term"):
        cells[row["term"]][tuple(row["bins"])] = tuple(row["points"])
    terms: dict[int, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for row in read("sqlfs_bins", "term, axis, bin"):
        terms[row["term"]][row["axis"]].append(row)
    classes = tuple(run.get("classes") or ())
    loadings = tuple(tuple(row["loadings"]) for row in read("sqlfs_loadings", "position"))
    if not cells or cells.keys() - {0, *terms}:
        return None
    if classes and len(loadings or cells[0][()]) != len(classes):
        return None
    slopes, lookups = [], []
    for number, axes in terms.items():
        first = axes[1][0]
        if first["kind"] == "slope":
            own = (first[key] for key in ("name", "part", "low", "high", "centre"))
            slopes.append(Slope(*own, cells[number][0,]))  # type: ignore[call-arg]
        else:
            lookups.append(Lookup(tuple(map(_read_axis, axes.values())), cells[number]))
    return Model(
        classes,
        cells[0][()],
        tuple(slopes),
        tuple(lookups),
        link=run.get("link") or IDENTITY,
        low=run.get("prediction_low"),
        high=run.get("prediction_high"),
        class_weights=tuple(run.get("class_weights") or ()),
        loadings=loadings,
    )


def _read_axis(bins: list[Record]) -> Axis:
    *closed, last = bins
    if last["kind"] == "range":
        cuts = tuple(each["high"] for each in closed[1:])
        return Axis(last["name"], last["part"], cuts, None, last.get("minus"), last.get("factor"))
    values = tuple(each["value" if each["kind"] == "text" else "high"] for each in closed)
    return Axis(last["name"], last["part"], values=values)
