"""From a least-squares fit to the linear predictor of the target's own kind."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.fit import Fit
from sqlfs.model.kinds.base import Kind, Linear, Regressors


class Predictors:
    """Of some fits to the same training rows, which share the work."""

    def __init__(self, fits: Sequence[Fit], kind: Kind | None = None) -> None:
        self._moments = moments = fits[0].moments
        self._design, self._kind = moments.design, kind or moments.design.target.kind
        # In their order of entry, so that a small fit reads only the first few.
        self.used: Integers = np.array(
            [*dict.fromkeys(np.concatenate([f.at for f in fits]).tolist())], np.intp
        )
        self._place = np.zeros(len(moments.means), np.intp)
        self._place[self.used] = np.arange(len(self.used))
        self._values = cache(lambda: self._design.held_out(self.used, slice(None)))
        self._class_sums = cache(lambda: self._design.sums_by_class(moments, self.used))
        weights = self._kind.weights * moments.split.train[self._design.rows.fold]
        self._training = self._kind.on(slice(None), weights)

    def discriminants(self, fit: Fit) -> Linear:
        def sums() -> Floats:
            by_class = self._class_sums()
            return np.hstack([by_class[:, :1], by_class[:, 1 + self._place[fit.at]] @ fit.beta])

        return self._kind.discriminants(sums, self._moments.scatter - fit.scatter)

    def padded(self, fit: Fit, by_function: Floats) -> Floats:
        """With a column for each function in `used`."""
        wide = np.zeros((len(by_function), len(self.used)), np.float32)
        wide[:, self._place[fit.at]] = by_function
        return wide

    def regressors(self, fit: Fit) -> Regressors:
        """A learnt table has the values that other folds give, and so needs no extra penalty."""
        moments, ridge = self._moments, fit.penalty - self._design.penalty[fit.at]
        places = self._place[fit.at]
        covariance = moments.gram.part(fit.at, fit.at) / moments.weight
        return Regressors(
            self._values(), places, moments.means[fit.at], covariance, ridge / moments.weight
        )

    def scaled(self, fit: Fit, scales: Sequence[Floats]) -> Linear:
        """By the first scales. If there are second ones, its final fit, scaled by those."""
        (slopes, constants), (first, *second) = self.discriminants(fit), scales
        linear = Linear(first[0] * slopes @ fit.beta.T, first[1] * constants)
        for own in second if len(fit.at) else ():
            slopes, constants = self._training.fitted(self.regressors(fit), linear)
            linear = Linear(own[0] * slopes, own[1] * constants)
        return linear


def fitted_scores(fit: Fit, kind: Kind) -> Floats:
    """By dimension and row: those of its final fit to all rows, under a kind of one dimension."""
    kind, fitted = kind.on(slice(None), kind.weights), fit.fitted().astype(np.float32)
    scales = kind.calibrate(np.array([fitted, np.ones_like(fitted)]), np.zeros(2))
    predictors = Predictors([fit], kind)
    return predictors.regressors(fit).scores(predictors.scaled(fit, [scales, np.ones(2)]))
