"""Holds a fit to the nearest one whose points only rise, or only fall, with some inputs."""

from dataclasses import replace

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.binning import FINE
from sqlfs.model.fit import Fit

# A step under this share of the largest is level. The functions' values are float32.
LEVEL = 1e-6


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
    root = _root(free)
    bounds = []
    for steps in (_steps(free, index) for index in inputs):
        moves = [_least_move(root, sign * steps, free.beta[:, 0]) for sign in (1, -1)]
        bounds.append(steps if moves[0] @ moves[0] <= moves[1] @ moves[1] else -steps)
    bound = replace(free, bounds=np.vstack(bounds))
    return replace(bound, beta=within_bounds(bound, free.beta[:, 0])[:, None])


def within_bounds(fit: Fit, beta: Floats) -> Floats:
    """The coefficients that keep a fit's bounds, and give the nearest predictions to these."""
    assert fit.bounds is not None
    root = _root(fit)
    return np.asarray(beta + root @ _least_move(root, fit.bounds, beta))


def _root(fit: Fit) -> Floats:
    """Moving the coefficients by this times a vector adds the vector's square to the error."""
    values, vectors = np.linalg.eigh(fit.moments.gram.part(fit.at, fit.at) + np.diag(fit.penalty))
    return np.asarray(vectors / np.sqrt(np.maximum(values, fit.penalty.min())))


def _least_move(root: Floats, bounds: Floats, beta: Floats) -> Floats:
    """By the dual problem, which is non-negative least squares."""
    if (bounds @ beta >= 0).all():
        return np.zeros(len(beta))
    # Importing it takes longer than a small selection.
    from scipy.optimize import nnls

    normals, place = (bounds @ root).T, np.linalg.solve(root, beta)
    normals /= np.linalg.norm(normals, axis=0) + 1e-300
    size = np.linalg.norm(place)
    return np.asarray(size * normals @ nnls(normals, -place / size, maxiter=100 * len(bounds))[0])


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
