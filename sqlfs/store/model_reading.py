"""Reads a model back from the results tables. What a key has millions of comes as arrays."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from sqlfs.engines.templates import aliased, comma_list
from sqlfs.results.model import IDENTITY, Axis, DensePoints, Lookup, Model, Points, Slope
from sqlfs.store.run_rows import RunRows
from sqlfs.store.scorecard import MIN_BULK_ROWS, Record

_OF_A_VALUE = "kind in ('text', 'number')"


def read_model(run: Record, rows: RunRows) -> Model | None:
    """None if the run has no model, or if one of its tables was dropped."""
    cells = _read_points(rows)
    terms: dict[int, dict[int, list[Record]]] = defaultdict(lambda: defaultdict(list))
    for row in rows.records("sqlfs_bins", "term, axis, bin", f"not {_OF_A_VALUE}"):
        terms[row["term"]][row["axis"]].append(row)
    classes = tuple(run.get("classes") or ())
    loadings = tuple(tuple(row["loadings"]) for row in rows.records("sqlfs_loadings", "position"))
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
            read = tuple(_read_axis(bins, rows) for bins in axes.values())
            lookups.append(Lookup(read, cells.get(number, {})))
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


def _read_points(rows: RunRows) -> dict[int, Mapping[tuple[int, ...], Points]]:
    """By term."""
    if "sqlfs_points" not in rows.tables:
        return {}
    long: dict[int, int] = dict(rows.query("long_terms", least=MIN_BULK_ROWS))
    short: dict[int, dict[tuple[int, ...], Points]] = defaultdict(dict)
    others = f"term not in ({comma_list(long)})" if long else "true"
    for row in rows.records("sqlfs_points", "term", others):
        short[row["term"]][tuple(row["bins"])] = tuple(row["points"])
    return {**short, **{term: _read_dense(rows, term, width) for term, width in long.items()}}


def _read_dense(rows: RunRows, term: int, width: int) -> DensePoints:
    columns = {f"p{at}": f"points[{at + 1}]" for at in range(width)}
    found = rows.arrays("sqlfs_points", aliased({"bin": "bins[1]"} | columns), f"term = {term}")
    points = np.empty((len(found["bin"]), width))
    for at, name in enumerate(columns):
        points[found["bin"], at] = found.pop(name)
    return DensePoints(points)


def _read_axis(bins: list[Record], rows: RunRows) -> Axis:
    """`bins` lacks those of single values."""
    *closed, last = bins
    if last["kind"] == "range":
        cuts = tuple(each["high"] for each in closed[1:])
        return Axis(last["name"], last["part"], cuts, None, last.get("minus"), last.get("factor"))
    values = np.full(last["bin"], None, object)
    for kind, column in (("text", "value"), ("number", "high")):
        own = f"term = {last['term']} and axis = {last['axis']} and kind = '{kind}'"
        found = rows.arrays("sqlfs_bins", f"bin, {column}", own)
        values[found["bin"]] = found[column]
    return Axis(last["name"], last["part"], values=tuple(values))
