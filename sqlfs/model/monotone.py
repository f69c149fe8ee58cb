"""Holds a fit to the nearest one whose points only rise, or only fall, with some inputs."""

from dataclasses import replace
from functools import partial

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.binning import FINE
from sqlfs.model.fit import Fit

# A step under this share of the largest is level. The functions' values are float32.
LEVEL = 1e-6
# SciPy's own limit of three can be too few where bounds are nearly parallel.
_STEPS_A_BOUND = 100


def held_monotone(fit: Fit) -> Fit:
    """For prediction only. Each input takes the direction that costs the training rows less."""
    design = fit.moments.design
    # A slope alone is monotone already.
    tabled = [
        at for at in fit.at if design.rows.monotone and design.terms[design.term_of[at]].table
    ]
    inputs = [
        at for at in design.inputs_of(np.array(tabled, np.intp)) if at in design.rows.monotone
    ]
    if not inputs:
        return fit
    # A table is orthogonal to its slope, and so cannot be monotone without it. The search leaves
    # out the slope of a U, or shrinks it, so here it has the penalty of one row.
    slopes = [
        design.starts[at]
        for at, term in enumerate(design.terms)
        if term.inputs[0] in inputs and not term.table
    ]
    others = ~np.isin(fit.at, slopes)
    at = np.r_[fit.at[others], slopes].astype(np.intp)
    free = Fit.solved(fit.moments, at, np.r_[fit.penalty[others], np.ones(len(slopes))])
    projection, beta = Projection(free), free.beta[:, 0]
    steps = (_steps(free, index) for index in inputs)
    bounds = np.vstack([min(x, -x, key=partial(projection.cost, beta)) for x in steps])
    return replace(free, beta=projection.within(beta, bounds)[:, None], bounds=bounds)


class Projection:
    """Finds the coefficients of a fit that keep some bounds, and change its predictions least."""

    def __init__(self, fit: Fit) -> None:
        matrix = fit.moments.gram.part(fit.at, fit.at) + np.diag(fit.penalty)
        values, self._axes = np.linalg.eigh(matrix)
        self._roots = np.sqrt(np.maximum(values, fit.penalty.min()))

    def within(self, beta: Floats, bounds: Floats) -> Floats:
        return np.asarray(beta + self._axes @ (self._move(beta, bounds) / self._roots))

    def cost(self, beta: Floats, bounds: Floats) -> float:
        """The squared error that the bounds add."""
        return float(np.square(self._move(beta, bounds)).sum())

    def _move(self, beta: Floats, bounds: Floats) -> Floats:
        """In units whose square is the error, by the dual problem: non-negative least squares."""
        if (bounds @ beta >= 0).all():
            return np.zeros(len(beta))
        # Importing it takes longer than a small selection.
        from scipy.optimize import nnls

        normals, place = (bounds @ self._axes / self._roots).T, beta @ self._axes * self._roots
        normals /= np.linalg.norm(normals, axis=0) + 1e-300
        size = np.linalg.norm(place)
        pulls = nnls(normals, -place / size, maxiter=_STEPS_A_BOUND * len(bounds))[0]
        return np.asarray(size * normals @ pulls)


def _steps(fit: Fit, index: int) -> Floats:
    """By step from an ordinary bin to the next, and by function: how much the function rises."""
    design = fit.moments.design
    line, bins = design.rows.lines[index], design.rows.bins(index, FINE)
    values = np.zeros((bins.levels, len(fit.at)))
    for place, number in enumerate(design.term_of[fit.at]):
        if (term := design.terms[number]).inputs == (index,):
            own = fit.at[place] - design.starts[number]
            values[:, place] = term.slopes[own] * line + (
                term.table.values[own] if term.table else 0
            )
    return np.diff(values[bins.ordinary], axis=0)
