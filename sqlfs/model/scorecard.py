"""Writes a fit out as a scorecard over the table's own columns and values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.binning import FINE, Bins, round_between
from sqlfs.model.card import card_lookup
from sqlfs.model.fit import Fit
from sqlfs.model.monotone import LEVEL, held_monotone
from sqlfs.model.predictor import Predictors
from sqlfs.model.rows import Rows
from sqlfs.model.terms import KeyValues, Term
from sqlfs.results.model import Axis, DensePoints, Lookup, Model, Points, Slope

Names = Sequence[tuple[str, str | None]]
"""By input: its column, and the part of a date."""


class Scorecard:
    def __init__(self, fit: Fit, scales: Sequence[Floats]) -> None:
        """`scales` are as `Predictors.scaled` takes them."""
        fit = held_monotone(fit)
        self._fit, self._design, predictors = fit, fit.moments.design, Predictors([fit])
        rows, kind = self._design.rows, self._design.target.kind
        linear = predictors.scaled(fit, scales)
        self._points = kind.points(linear.slopes.T)
        constant = kind.points(kind.constant(rows, predictors.regressors(fit), linear))
        # In time, new rows are taken to have the level of the latest ones.
        self._constant = constant - (fit.moments.means + self._design.levels)[fit.at] @ self._points

    def sample_sums(self) -> Floats:
        """The sum of the points, by class or dimension and by row of the sample."""
        rows = self._design.rows
        sums = np.repeat(self._constant[:, None], len(rows), axis=1)
        for term, functions, points in self._terms(self._points):
            term.write(rows, values := np.empty((len(term.prior), len(rows)), np.float32))
            sums += points.T @ values[functions]
        return sums

    def model(self, names: Names, classes: Sequence[str]) -> Model:
        rows, target = self._design.rows, self._design.target
        constant, points, loadings = self._constant, self._points, tuple[Points, ...]()
        if len(constant) > 2 * len(target.values):
            # Many classes' points are made of few scores, and only those fit in memory.
            _, sizes, basis = np.linalg.svd(np.vstack([constant, points]), full_matrices=False)
            basis = basis[sizes > 1e-9 * sizes[0]].T
            constant, points = constant @ basis, points @ basis
            loadings = tuple(map(tuple, basis.tolist()))
        slopes: dict[int, Floats] = defaultdict(lambda: np.zeros(len(constant)))
        lookups, written = _Lookups(rows, names, LEVEL * abs(points).max(initial=0)), []
        for term, functions, own in self._terms(points):
            for index, slope in zip(term.inputs, term.slopes[functions].T @ own, strict=True):
                slopes[index] += slope / rows.spread[index]
            if term.table:
                lookups.add(term.axes, term.table.cells, term.table.values[functions].T @ own)
            if term.key:
                values, table = term.key.whole()
                lookups.add_key(term.inputs[0], values, table[functions].T @ own)
            if ramp := term.ramp:
                per_unit = tuple((own[0] / ramp.spread).tolist())
                written.append(
                    Slope(*names[term.inputs[0]], ramp.low, ramp.high, ramp.centre, per_unit)
                )
        for index, slope in slopes.items():
            low, high, centre = (float(each[index]) for each in (rows.low, rows.high, rows.centre))
            if slope.any() and index in rows.categories:
                # Its linear term tells the commonest value, in bin 1, from the others.
                cells = np.arange(1, (bins := rows.bins(index, FINE)).levels)
                lookups.add([bins], cells, np.outer((cells > 1) - centre, slope))
            elif slope.any() and rows.form.is_card:
                line = rows.lines[index] * rows.spread[index]
                lookups.add([rows.bins(index, FINE)], np.arange(len(line)), np.outer(line, slope))
            elif slope.any():
                written.append(Slope(*names[index], low, high, centre, tuple(slope.tolist())))
        return Model(
            tuple(classes[: rows.classes]),
            tuple(constant.tolist()),
            tuple(written),
            tuple(lookups),
            **target.kind.model_fields(rows),
            loadings=loadings,
        )

    def _terms(self, points: Floats) -> Iterator[tuple[Term, Integers, Floats]]:
        """Each term that has points, with its functions in the fit and those points."""
        design, at = self._design, self._fit.at
        for number in np.flatnonzero(self._fit.terms):
            if points[own := design.term_of[at] == number].any():
                yield design.terms[number], at[own] - design.starts[number], points[own]


class _Lookups:
    """Adds up the tables that have the same axes."""

    def __init__(self, rows: Rows, names: Names, level: float) -> None:
        self._rows, self._names, self._level = rows, names, level
        self._cards: dict[int, Floats] = {}
        self._tables: dict[tuple[Axis, ...], dict[tuple[int, ...], Floats]] = defaultdict(dict)
        self._keys: dict[int, tuple[KeyValues, Floats]] = {}

    def add_key(self, index: int, values: KeyValues, points: Floats) -> None:
        self._keys[index] = values, points + self._keys.get(index, ((), 0))[1]

    def add(self, axes: Sequence[Bins], cells: Integers, values: Floats) -> None:
        if len(axes) == 1 and not axes[0].minus and (index := axes[0].input) in self._rows.lines:
            self._cards[index] = self._cards.get(index, 0) + values
            return
        table = self._tables[tuple(_axis(self._rows, b, self._names) for b in axes)]
        places = np.array(np.unravel_index(cells, [bins.levels for bins in axes])).T
        # Among categories, missing is a value like any other, so bin 0 is not used.
        places -= [bins.input in self._rows.categories for bins in axes]
        for place, own in zip(map(tuple, places.tolist()), values, strict=True):
            if own.any():
                table[place] = table.get(place, 0) + own

    def __iter__(self) -> Iterator[Lookup]:
        for index, points in self._cards.items():
            yield card_lookup(self._rows, index, self._names[index], points, self._level)
        for axes, table in self._tables.items():
            if self._rows.form.is_card and len(axes) == 1:
                # A card has a line for every bin, also if that gets no points.
                none = np.zeros_like(next(iter(table.values()), 0))
                table = {(at,): none for at in range(axes[0].size) if table} | table
            yield Lookup(axes, {place: tuple(table[place].tolist()) for place in sorted(table)})
        for index, (values, points) in self._keys.items():
            yield Lookup((Axis(*self._names[index], None, values),), DensePoints(points))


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
