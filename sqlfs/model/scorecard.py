"""Writes a fit out as a scorecard over the table's own columns and values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.binning import FINE, Bins, round_between
from sqlfs.model.fit import Fit
from sqlfs.model.link import discriminants
from sqlfs.model.rows import Rows
from sqlfs.results.model import Axis, Lookup, Model, Slope

Names = Sequence[tuple[str, str | None]]
"""By input: its column, and the part of a date."""


def scorecard(fit: Fit, scales: Floats, names: Names, classes: Sequence[str]) -> Model:
    """`scales` are those that held-out rows gave."""
    design, rows = fit.moments.design, fit.moments.design.rows
    constant, points = _link(fit, scales)
    # In time, new rows are taken to have the level of the latest ones.
    constant -= (fit.moments.means + design.levels)[fit.at] @ points
    slopes: dict[int, Floats] = defaultdict(lambda: np.zeros(len(constant)))
    lookups = _Lookups(rows, names)
    for number in np.flatnonzero(fit.terms):
        term, own = design.terms[number], design.term_of[fit.at] == number
        functions = fit.at[own] - design.starts[number]
        for index, slope in zip(term.inputs, term.slopes[functions].T @ points[own], strict=True):
            slopes[index] += slope / rows.spread[index]
        if term.table:
            lookups.add(term.axes, term.table.cells, term.table.values[functions].T @ points[own])
    written = []
    for index, slope in slopes.items():
        low, high, centre = (float(each[index]) for each in (rows.low, rows.high, rows.centre))
        if slope.any() and index in rows.categories:
            # Its linear term tells the commonest value, in bin 1, from the others.
            cells = np.arange(1, (bins := rows.bins(index, FINE)).levels)
            lookups.add([bins], cells, np.outer((cells > 1) - centre, slope))
        elif slope.any():
            written.append(Slope(*names[index], low, high, centre, tuple(slope.tolist())))
    classes = tuple(classes) if rows.classes else ()
    return Model(classes, tuple(constant.tolist()), tuple(written), tuple(lookups))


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


def _link(fit: Fit, scales: Floats) -> tuple[Floats, Floats]:
    """The points of an average row, and the points for each function's rise by 1."""
    rows, truth = fit.moments.design.rows, fit.moments.design.target.truth
    is_latest = rows.is_later if rows.by_time else rows.whole.train
    if not rows.classes:
        level = np.average(truth, weights=rows.weights * is_latest[rows.fold])
        return np.array([level]), scales[0] * fit.beta
    slopes, constants = discriminants(fit)
    log_prior = np.log(truth[:, is_latest].mean(1))
    constant = log_prior - log_prior[0] + scales[1] * np.r_[0, constants]
    return constant, np.c_[np.zeros(len(fit.at)), scales[0] * fit.beta @ slopes.T]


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
