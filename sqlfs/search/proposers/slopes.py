"""Proposes slopes. Among very many inputs, each split starts from those that tell most to it."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from sqlfs.arrays import Mask
from sqlfs.model.kinds.base import Target
from sqlfs.model.rows import Rows, Split
from sqlfs.model.terms import Term, linear_term
from sqlfs.search.proposers.round import MAX_NEW, POOL, Round


def propose_slopes(round: Round) -> Iterator[Term]:
    """For the inputs that were on no shortlist, but tell beside the model."""
    residuals = round.residuals
    sloped = {
        term.inputs[0]
        for term in round.known
        if len(term.inputs) == 1 and not (term.axes or term.ramp or term.key)
    }
    for index in round.pool[: len(residuals.chosen) + MAX_NEW].tolist() if round.fit else ():
        if index not in sloped:
            yield linear_term(index, math.log(len(residuals.rows.linear)))


def shortlists(rows: Rows, target: Target, splits: Sequence[Split]) -> Mask:
    """By split and input: those that tell most on its training rows, if there are too many."""
    listed = np.full((len(splits), len(rows.linear)), len(rows.linear) <= 3 * POOL // 2)
    if listed.all():
        return listed
    weighted = np.r_[target.weights[None], target.values * target.weights].T.astype(np.float32)
    folds = [(rows.linear[:, part], weighted[part]) for part in rows.slices]
    sums = np.array([np.c_[np.square(x) @ w[:, 0], x @ w] for x, w in folds])
    totals = np.array([w.sum(0) for _, w in folds])
    for own, (train, _) in zip(listed, splits, strict=True):
        its, total = sums[train].sum(0), totals[train].sum(0)
        centred = its[:, 1:] - its[:, 1:2] * total / total[0]
        variance = its[:, 0] - its[:, 1] ** 2 / total[0] + 1e-3
        # The splits' lists differ, so half a pool each comes to about a pool in all.
        own[np.argsort(-np.square(centred).sum(1) / variance, kind="stable")[: POOL // 2]] = True
    return listed
