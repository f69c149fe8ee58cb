"""Design effects: how much more a function's sum over the residuals varies than least squares
assumes, because rows differ in variance or err alike."""

import numpy as np

from sqlfs.arrays import STRIP, Floats, Integers
from sqlfs.model.kinds.base import Target
from sqlfs.model.rows import Rows
from sqlfs.preparation.sample.folds import periods


class Variance:
    def __init__(self, rows: Rows, target: Target) -> None:
        weights = target.weights
        # With a third of each row's own square, the test holds under any tails (Delyon, 2009).
        own, expected = weights**2 * target.residuals, weights * rows.weights
        blend = (own / own.sum() + 2 * expected / expected.sum()) / 3
        self._shares = np.array([blend, weights / weights.sum()], np.float32)
        self._clusterings = [] if rows.groups is None else [rows.groups]
        if rows.times is not None:
            # How long residuals stay alike is unknown, so windows of several lengths are added up.
            count = len(rows.slices) // 2 or 1
            while (count := 4 * count) < len(rows):
                self._clusterings.append(periods(rows.times, count))
        # Each length is four times the next, so it stands for two doublings.
        self._octaves = 2 if rows.by_time else 1
        constant = np.ones((1, len(rows)))
        self._covariances = [
            max(_paired(target.values, weights, each).sum(), 0)
            / (_paired(constant, weights, each)[0] or 1)
            for each in self._clusterings
        ]

    def of(self, functions: Floats) -> Floats:
        """Four figures for each function.

        White's factor for unequal variances; one over the number of rows that it rests on; the
        variance that the target's clustering adds (Moulton's); and the most that clustering could
        add for each unit of residual variance.
        """
        squares, fourth = np.zeros((len(functions), 2)), np.zeros(len(functions))
        for at in range(0, len(functions), STRIP):
            strip = np.square(functions[at : at + STRIP])
            squares[at : at + STRIP] = strip @ self._shares.T
            strip *= self._shares[1]
            fourth[at : at + STRIP] = np.einsum("fn,fn->f", strip, strip)
        robust, plain = squares.T + 1e-12
        deviations = np.sqrt(self._shares[0])
        sizes = [
            np.maximum(_paired(functions, deviations, each), 0) / robust
            for each in self._clusterings
        ]
        added = (
            self._octaves
            * np.array(self._covariances)
            @ np.reshape(sizes, (len(sizes), len(functions)))
        )
        return np.array(
            [
                robust / plain,
                fourth / plain**2,
                added,
                self._octaves * np.max([0 * plain, *sizes], axis=0),
            ]
        )


def _paired(values: Floats, weights: Floats, clusters: Integers) -> Floats:
    """For each line of values, the sum of weighted products over pairs of rows in a cluster."""
    order = np.argsort(clusters, kind="stable")
    weighted = values.take(order, axis=1) * weights[order].astype(values.dtype)
    sums = np.add.reduceat(weighted, np.unique(clusters[order], return_index=True)[1], axis=1)
    return np.asarray(np.square(sums).sum(1, float) - np.square(weighted).sum(1, float))
