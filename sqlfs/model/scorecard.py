"""Writes a fit out as a scorecard over the table's own columns and values."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from sqlfs.arrays import Floats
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
    tables: dict[tuple[Axis, ...], dict[tuple[int, ...], Floats]] = defaultdict(dict)

    def add(axes: Sequence[Bins], cells: Floats, values: Floats) -> None:
        written = [_axis(rows, bins, *names[bins.input]) for bins in axes]
        table = tables[tuple(axis for axis, _ in written)]
        places = np.array(np.unravel_index(cells, [bins.levels for bins in axes])).T
        for place, own in zip(places + [shift for _, shift in written], values, strict=True):
            key = tuple(int(at) for at in place)
            table[key] = table.get(key, 0) + own

    for number in np.flatnonzero(fit.terms):
        term, own = design.terms[number], design.term_of[fit.at] == number
        functions = fit.at[own] - design.starts[number]
        for index, slope in zip(term.inputs, term.slopes[functions].T @ points[own], strict=True):
            slopes[index] += slope / rows.spread[index]
        if term.table:
            add(term.axes, term.table.cells, term.table.values[functions].T @ points[own])
    for index in [index for index in slopes if index in rows.categories and slopes[index].any()]:
        bins = rows.bins(index, FINE)
        cells = np.arange(1, bins.levels)
        add([bins], cells, np.outer((cells > 1) - rows.centre[index], slopes.pop(index)))
    return Model(
        tuple(classes) if rows.classes else (),
        tuple(constant.tolist()),
        tuple(
            Slope(
                *names[i],
                *(float(each[i]) for each in (rows.low, rows.high, rows.centre)),
                (*own.tolist(),),
            )
            for i, own in slopes.items()
            if own.any()
        ),
        tuple(
            Lookup(
                axes,
                {
                    key: (*own.tolist(),)
                    for key, own in sorted(table.items())
                    if own.any() and min(key) >= 0
                },
            )
            for axes, table in tables.items()
        ),
    )


def _link(fit: Fit, scales: Floats) -> tuple[Floats, Floats]:
    """The points of a row at the mean, and by function those for each of its units."""
    rows, truth = fit.moments.design.rows, fit.moments.design.target.truth
    is_latest = rows.is_later if rows.by_time else rows.whole.train
    if not rows.classes:
        level = np.average(truth, weights=rows.weights * is_latest[rows.block])
        return np.array([level]), scales[0] * fit.beta
    slopes, constants = discriminants(fit)
    log_prior = np.log(truth[:, is_latest].mean(1))
    constant = log_prior - log_prior[0] + scales[1] * np.r_[0, constants]
    return constant, np.c_[np.zeros(len(fit.at)), scales[0] * fit.beta @ slopes.T]


def _axis(rows: Rows, bins: Bins, name: str, part: str | None) -> tuple[Axis, int]:
    """Also by how much its bins' numbers differ from those of `bins`."""
    distinct = rows.distinct(bins.input)[0]
    if bins.input in rows.categories:
        # If every value has its own bin, one that was never seen gets no points.
        count = len(bins.cuts) + (len(bins.cuts) + 1 == len(distinct))
        return Axis(name, part, values=tuple(rows.categories[bins.input][:count])), -1
    if bins.is_exact:
        return Axis(name, part, values=(None, *distinct.tolist())), 0
    above = distinct[np.searchsorted(distinct, bins.cuts) + 1]
    return Axis(name, part, cuts=tuple(map(round_between, bins.cuts.tolist(), above.tolist()))), 0
