"""Fits the functions and penalties of some fits to other rows, for prediction only."""

from collections.abc import Sequence

import numpy as np

from sqlfs.arrays import Floats, Mask
from sqlfs.model.design import Moments
from sqlfs.model.fit import Fit
from sqlfs.model.held_out import Measured, measure

# So many functions are solved for in the time that it takes to update a solution.
_FEW = 60


def refitted(
    splits: Sequence[Moments], fits: Sequence[Fit], *, final: bool = False
) -> list[Measured]:
    """The held-out D2 of fits whose terms were chosen on all rows, and so a little high."""
    by_split = [refit(each, fits) for each in splits]
    models = [[own[at] for own in by_split] for at in range(len(fits))]
    return measure(fits[0].moments.design, models, final=final) if fits else []


def refit(moments: Moments, fits: Sequence[Fit]) -> list[Fit]:
    """Large fits that differ little from the first are updates of its solution."""
    refits, inverse = list[Fit](), None
    for fit in fits:
        penalties = np.zeros((2, len(moments.means)))
        penalties[0, fits[0].at], penalties[1, fit.at] = fits[0].penalty, fit.penalty
        differs = penalties[0] != penalties[1]
        if not refits or len(fit.at) < _FEW + 2 * differs.sum():
            refits.append(Fit.solved(moments, fit.at, fit.penalty))
            continue
        if inverse is None:
            first = refits[0]
            inverse = np.linalg.inv(moments.gram.part(first.at, first.at) + np.diag(first.penalty))
        refits.append(_updated(refits[0], inverse, fit, differs))
    return refits


def _updated(first: Fit, inverse: Floats, goal: Fit, differs: Mask) -> Fit:
    """Borders the equations: with the new functions, and a constraint to 0 for each that goes."""
    moments, gone, is_new = first.moments, differs[first.at], differs[goal.at]
    new, penalty, count = goal.at[is_new], goal.penalty[is_new], is_new.sum()
    cross = moments.gram.part(new, first.at)
    moves = np.concatenate([cross @ inverse, inverse[gone]]).T
    matrix = -np.concatenate([cross @ moves, moves[gone]])
    matrix[:count, :count] += moments.gram.part(new, new) + np.diag(penalty)
    left = np.concatenate([moments.cross[new] - cross @ first.beta, -first.beta[gone]])
    solution = np.linalg.solve(matrix, left)
    at = np.concatenate([first.at[~gone], new])
    beta = np.concatenate([(first.beta - moves @ solution)[~gone], solution[:count]])
    penalty = np.concatenate([first.penalty[~gone], penalty])
    return Fit(moments, at, penalty, beta, moments.scatter - moments.cross[at].T @ beta)
