"""The model's terms. Each is a few functions of a row, whose coefficients are fitted.

A function is a lookup table over some inputs' bins, plus slopes on their standardised values.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.binning import FINE, Bins
from sqlfs.model.rows import Rows

# How many rows at the average a learnt table adds to each cell: from a decisive table to a faint.
_SHRINKAGES = 4.0 ** np.arange(-1, 6)
# A direction with less than this share of a table's variance is not worth a coefficient.
_NEGLIGIBLE = 1e-3


@dataclass(frozen=True)
class Term:
    inputs: tuple[int, ...]
    slopes: Floats
    """By function and input."""
    prior: Floats
    """By function: its share of the term's variance."""
    fee: float = 0
    """The evidence, in nats, that it must pay for having been picked from many."""
    axes: tuple[Bins, ...] = ()
    cells: Integers | None = None
    """Of the axes, the last changing fastest."""
    table: Floats | None = None
    """By function and cell."""
    learnt: "Learnt | None" = field(default=None, repr=False)

    def values(self, rows: Rows) -> Floats:
        """By function and row."""
        if self.learnt:
            return self.table.astype(np.float32).take(self.learnt.fitted.places, axis=1)  # type: ignore[union-attr]
        values = self.slopes.astype(np.float32) @ rows.linear[list(self.inputs)]
        if self.table is not None:
            values += self.table.astype(np.float32).take(self.axes[0].codes, axis=1)
        return values


class CrossFitted(NamedTuple):
    """The shrunk mean of some residuals in each cell of some axes, tested block by block."""

    axes: tuple[Bins, ...]
    gain: float
    """The squared error that it removes in blocks that it was not learnt from."""
    shrinkage: float
    cells: Integers
    places: Integers
    """Each row's, among the cells."""
    sums: Floats
    """The weight and then each dimension's weighted residual, by block and cell."""


class Learnt(NamedTuple):
    """What a term whose table comes from the target needs, so that it is judged fairly."""

    fitted: CrossFitted
    held_out: Floats
    """By function and row: the values as the other blocks alone would have them."""
    optimism: Floats
    """By block: how much more it removes there than a table from the other blocks does."""
    penalty: Floats
    """By function: the ridge under which the shrunk table is the best fit."""


def linear_term(index: int) -> Term:
    """For a nominal input, whether it differs from its commonest value."""
    return Term((index,), np.ones((1, 1)), np.ones(1))


def table_term(rows: Rows, index: int, fee: float) -> Term | None:
    """What an input's bins can add to its linear term, as orthogonal functions, smooth ones first.

    The prior is a random walk along ordered bins, and independent among categories.
    """
    bins = rows.bins(index, FINE)
    shares = np.bincount(bins.codes, rows.weights, bins.levels) / len(rows)
    slopes = np.bincount(bins.codes, rows.weights * rows.linear[index], bins.levels) / len(rows)
    root = np.eye(bins.levels)
    if index not in rows.categories:
        root[1:, 1:] = np.tri(bins.levels - 1) / math.sqrt(bins.levels / 4)
    root = (
        (root - shares @ root) * (shares > 0)[:, None]
        if index in rows.categories
        else root - shares @ root
    )
    variances, directions = np.linalg.eigh(
        root.T @ (np.diag(shares) - np.outer(slopes, slopes)) @ root
    )
    kept = np.flatnonzero(variances > _NEGLIGIBLE / len(rows))[::-1]
    if len(rows.distinct(index)[0]) > 2 * FINE:
        # Few rows cannot show the fine detail of a curve.
        kept = kept[: 1 + math.isqrt(len(rows)) // 5]
    if not len(kept) or (shares > 0).sum() <= 2:
        return None
    table = (root @ directions[:, kept] / np.sqrt(variances[kept])).T
    table[:, 0] *= shares[0] > 0
    prior = variances[kept] / variances[kept].sum()
    return Term(
        (index,), -(table @ slopes)[:, None], prior, fee, (bins,), np.arange(bins.levels), table
    )


def cross_fit(rows: Rows, axes: Sequence[Bins], weighted: Floats) -> CrossFitted:
    """`weighted` has the rows' weights, and then their weighted residuals."""
    places = axes[0].codes
    for axis in axes[1:]:
        places = places * axis.levels + axis.codes
    count, blocks = math.prod(axis.levels for axis in axes), len(rows.slices)
    cells = np.arange(count if count * blocks <= len(rows) else 0)
    if not len(cells):
        cells, places = np.unique(places, return_inverse=True)
    keys = rows.block * len(cells) + places
    sums = np.array([np.bincount(keys, each, blocks * len(cells)) for each in weighted])
    sums = sums.reshape(len(weighted), blocks, -1)
    gains = _held_out_gains(rows, sums, _SHRINKAGES).sum(1)
    best = int(gains.argmax())
    return CrossFitted(tuple(axes), gains[best], _SHRINKAGES[best], cells, places, sums)


def _held_out_gains(rows: Rows, sums: Floats, shrinkages: Floats) -> Floats:
    """By shrinkage and block."""
    others = rows.others @ sums
    agreement, squares = (others[1:] * sums[1:]).sum(0), np.square(others[1:]).sum(0) * sums[0]
    damping = 1 / (others[0] + shrinkages[:, None, None])
    return np.asarray((damping * (2 * agreement - squares * damping)).sum(-1))


def learnt_term(rows: Rows, fitted: CrossFitted, fee: float) -> Term:
    """A table of any size as a function or a few: a cross-fitted target encoding."""
    (weight, *totals), others = fitted.sums.sum(1), rows.others @ fitted.sums
    means = np.array(totals) / (weight + fitted.shrinkage)
    variances, directions = np.linalg.eigh((means * weight) @ means.T / weight.sum())
    kept = variances > variances.sum() / (2 * FINE)
    turn = (directions[:, kept] / np.sqrt(variances[kept])).T
    held_out = np.tensordot(turn, others[1:] / (others[0] + fitted.shrinkage), 1)
    projected = directions[:, kept] @ directions[:, kept].T @ means
    seen = (projected[:, None] * fitted.sums[1:]).sum((0, 2))
    honest = _held_out_gains(rows, fitted.sums, np.array([fitted.shrinkage]))[0]
    # Of a table that is cut down to a few directions, the held-out gain is cut down in proportion.
    honest = honest * seen.sum() / (means * np.array(totals)).sum()
    table = turn @ means
    learnt = Learnt(
        fitted,
        held_out[:, rows.block, fitted.places].astype(np.float32),
        seen - honest,
        fitted.shrinkage * np.square(table).sum(1),
    )
    inputs = tuple(axis.input for axis in fitted.axes)
    slopes = np.zeros((len(table), len(inputs)))
    return Term(
        inputs,
        slopes,
        np.ones(len(table)) / len(table),
        fee,
        fitted.axes,
        fitted.cells,
        table,
        learnt,
    )
