"""Writes a fit out as a scorecard over the table's own columns and values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.binning import FINE, Bins, round_between
from sqlfs.model.fit import Fit
from sqlfs.model.predictor import Predictors
from sqlfs.model.rows import Rows
from sqlfs.results.model import Axis, Lookup, Model, Points, Slope

Names = Sequence[tuple[str, str | None]]
"""By input: its column, and the part of a date."""


def scorecard(fit: Fit, scales: Sequence[Floats], names: Names, classes: Sequence[str]) -> Model:
    """`scales` are those that held-out rows gave."""
    design, rows, kind = fit.moments.design, fit.moments.design.rows, fit.moments.design.target.kind
    predictors, written = Predictors([fit]), []
    linear = predictors.scaled(fit, scales)
    points = kind.points(linear.slopes.T)
    constant = kind.points(kind.constant(rows, predictors.regressors(fit), linear))
    # In time, new rows are taken to have the level of the latest ones.
    constant = constant - (fit.moments.means + design.levels)[fit.at] @ points
    loadings: tuple[Points, ...] = ()
    if len(constant) > 2 * len(design.target.values):
        # Many classes' points are made of few scores, and only those fit in memory.
        _, sizes, basis = np.linalg.svd(np.vstack([constant, points]), full_matrices=False)
        basis = basis[sizes > 1e-9 * sizes[0]].T
        constant, points, loadings = (
            constant @ basis,
            points @ basis,
            (*map(tuple, basis.tolist()),),
        )
    slopes: dict[int, Floats] = defaultdict(lambda: np.zeros(len(constant)))
    lookups = _Lookups(rows, names)
    for number in np.flatnonzero(fit.terms):
        term, own = design.terms[number], design.term_of[fit.at] == number
        functions = fit.at[own] - design.starts[number]
        for index, slope in zip(term.inputs, term.slopes[functions].T @ points[own], strict=True):
            slopes[index] += slope / rows.spread[index]
        if term.table and points[own].any():
            lookups.add(term.axes, term.table.cells, term.table.values[functions].T @ points[own])
        if (ramp := term.ramp) and points[own].any():
            per_unit = tuple((points[own][0] / ramp.spread).tolist())
            written.append(
                Slope(*names[term.inputs[0]], ramp.low, ramp.high, ramp.centre, per_unit)
            )
    for index, slope in slopes.items():
        low, high, centre = (float(each[index]) for each in (rows.low, rows.high, rows.centre))
        if slope.any() and index in rows.categories:
            # Its linear term tells the commonest value, in bin 1, from the others.
            cells = np.arange(1, (bins := rows.bins(index, FINE)).levels)
            lookups.add([bins], cells, np.outer((cells > 1) - centre, slope))
        elif slope.any():
            written.append(Slope(*names[index], low, high, centre, tuple(slope.tolist())))
    terms = tuple(written), tuple(lookups)
    return Model(
        tuple(classes[: rows.classes]),
        tuple(constant.tolist()),
        *terms,
        **kind.model_fields(rows),
        loadings=loadings,
    )


class _Lookups:
    """Adds up the tables that have the same axes."""

    def __init__(self, rows: Rows, names: Names) -> None:
        self._rows, self._names = rows, names
        self._tables: dict[tuple[Axis, ...], dict[tuple[int, ...], Floats]] = defaultdict(dict)

    def add(self, axes: Sequence[Bins], cells: Integers, values: Floats) -> None:
        table = self._tables[tuple(_axis(self._rows, b, self._names) for b in axes)]
        places = np.array(np.unravel_index(cells, [bins.levels for bins in axes])).T
        # Among categories, missing is a value like any other, so bin 0 is not used.
        places -= [bins.input in self._rows.categories for bins in axes]
        for place, own in zip(map(tuple, places.tolist()), values, strict=True):
            if own.any():
                table[place] = table.get(place, 0) + own

    def __iter__(self) -> Iterator[Lookup]:
        for axes, table in self._tables.items():
            yield Lookup(axes, {place: tuple(table[place].tolist()) for place in sorted(table)})


def _axis(rows: Rows, bins: Bins, names: Names) -> Axis:
    (name, part), distinct = names[bins.input], rows.distinct(bins.input)[0]
    if bins.minus:
        other, factor = bins.minus
        return Axis(name, part, tuple(bins.cuts.tolist()), minus=names[other][0], factor=factor)
    if bins.input in rows.categories:
        # If every value has its own bin, one that was never seen gets no points.
        count = len(bins.cuts) + (len(bins.cuts) + 1 == len(distinct))
        return Axis(name, part, values=tuple(rows.categories[bins.input][:count]))
    if bins.is_exact:
        return Axis(name, part, values=(None, *distinct.tolist()))
    above = distinct[np.searchsorted(distinct, bins.cuts) + 1]
    return Axis(name, part, cuts=tuple(map(round_between, bins.cuts.tolist(), above.tolist())))
