"""Cross-fitted target encoding: a table of any size as one function, or a few for many classes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by
from sqlfs.model.binning import FINE, Bins
from sqlfs.model.rows import Rows
from sqlfs.model.terms import Learnt, Table, Term
from sqlfs.preparation.sample.folds import FOLDS

# A cell's mean is shrunk by adding so many rows of residual 0. Held-out folds pick the number.
_SHRINKAGES = 4.0 ** np.arange(-1, 6)


class CrossFitted(NamedTuple):
    """The shrunk mean of some residuals in each cell of some axes, tested fold by fold."""

    axes: tuple[Bins, ...]
    gain: float
    """The squared error that it removes in folds that it was not learnt from."""
    design_effect: float
    """How many rows make one piece of evidence, since a group's rows in a cell err alike."""
    shrinkage: float
    cells: Integers
    places: Integers
    """Each row's, among the cells."""
    sums: Floats
    """The weight and then each dimension's weighted residual, by fold and cell."""


def cross_fit(rows: Rows, axes: Sequence[Bins], weighted: Floats) -> CrossFitted:
    """`weighted` has the rows' weights, and then their weighted residuals."""
    cells, places = _cells(axes)
    sums = _sum_cells(rows.fold, places, len(cells), weighted)
    gains = _held_out_gains(rows.others, sums, _SHRINKAGES).sum(1)
    if rows.by_time and rows.groups is not None:
        # Folds of time share their groups, so the table must hold for other groups too.
        by_group = _sum_cells(rows.groups % FOLDS, places, len(cells), weighted)
        others = 1 - np.eye(by_group.shape[1])
        gains = np.minimum(gains, _held_out_gains(others, by_group, _SHRINKAGES).sum(1))
    best, effect = int(gains.argmax()), 1.0
    if rows.groups is not None:
        together = np.unique(rows.groups * len(cells) + places, return_inverse=True)[1]
        between = np.square([sum_by(together, each) for each in weighted[1:]]).sum()
        effect = max(between / (np.square(weighted[1:]).sum() or 1), 1)
    return CrossFitted(tuple(axes), gains[best], effect, _SHRINKAGES[best], cells, places, sums)


def _cells(axes: Sequence[Bins]) -> tuple[Integers, Integers]:
    """The cells that have a row, and each row's place among them."""
    places, count = axes[0].codes.copy(), math.prod(axis.levels for axis in axes)
    for axis in axes[1:]:
        places *= axis.levels
        places += axis.codes
    if count > FINE * len(places):
        return np.unique(places, return_inverse=True)
    is_used = np.zeros(count, bool)
    is_used[places] = True
    cells, numbers = np.flatnonzero(is_used), np.empty(count, np.intp)
    numbers[cells] = np.arange(len(cells))
    return cells, numbers.take(places)


def _sum_cells(folds: Integers, places: Integers, cells: int, weighted: Floats) -> Floats:
    keys, count = folds * cells + places, int(folds.max()) + 1
    sums = [np.bincount(keys, each, count * cells) for each in weighted]
    return np.array(sums, np.float32).reshape(-1, count, cells)


def _held_out_gains(sources: Floats, sums: Floats, shrinkages: Floats) -> Floats:
    """By shrinkage and fold. `sources` says which folds each one's table is learnt from."""
    others = sources.astype(np.float32) @ sums
    agreement, squares = (np.einsum("dbc,dbc->bc", others[1:], x[1:]) for x in (sums, others))
    dampings = 1 / (others[0] + shrinkages.astype(np.float32)[:, None, None])
    falls = 2 * agreement - squares * sums[0] * dampings
    return np.asarray(np.einsum("sbc,sbc->sb", dampings, falls), float)


def learnt_term(rows: Rows, fitted: CrossFitted, multiplicity_penalty: float) -> Term:
    """The table must have a gain."""
    totals, others = fitted.sums.sum(1), rows.others @ fitted.sums
    means = totals[1:] / (totals[0] + fitted.shrinkage)
    variances, directions = np.linalg.eigh((means * totals[0]) @ means.T / totals[0].sum())
    # A key may tell many classes apart, but an interaction is held to its two largest directions.
    kept = variances >= variances.sum() / (2 * FINE)
    kept[:-2] &= len(fitted.axes) == 1
    directions, scales = directions[:, kept].T, np.sqrt(variances[kept, None])
    seen = ((directions.T @ directions @ means)[:, None] * fitted.sums[1:]).sum((0, 2))
    unseen = _held_out_gains(rows.others, fitted.sums, np.array([fitted.shrinkage]))[0]
    # Dropping directions lowers the gain on the table's own rows; lower the held-out gain alike.
    unseen *= fitted.gain / unseen.sum() * seen.sum() / (means * totals[1:]).sum()
    values = directions @ means / scales
    held_out = np.tensordot(directions / scales, others[1:] / (others[0] + fitted.shrinkage), 1)
    learnt = Learnt(
        held_out[:, rows.fold, fitted.places].astype(np.float32),
        seen - unseen,
        fitted.shrinkage * np.square(values).sum(1),
    )
    inputs = tuple(index for axis in fitted.axes for index in axis.inputs)
    table = Table(fitted.cells, fitted.places, values)
    slopes, prior = np.zeros((len(values), len(inputs))), np.full(len(values), 1 / len(values))
    return Term(inputs, slopes, prior, multiplicity_penalty, fitted.axes, table, learnt)
