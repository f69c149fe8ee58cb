"""Counts or amounts over an exposure: the Poisson deviance, and the logarithm of the rate."""

from functools import cached_property
from typing import Self

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.kinds.base import Linear, Regressors, Target, means_by_period
from sqlfs.model.kinds.likelihood import Reweighted
from sqlfs.model.rows import Rows
from sqlfs.results.model import LOG

# A row weighs at least this share of the average, which bounds a surprising row's step.
_LEAST_WEIGHT = 1e-3
MAX_SCORE = 40
"""Beyond this, the sum of some means overflows."""


class Counts(Reweighted):
    """Its target and its companion, the exposure, both have the mean 1."""

    link = LOG

    @classmethod
    def of(cls, rows: Rows, weights: Floats) -> Self:
        return cls.over(rows, weights, rows.target, rows.companion)

    @classmethod
    def over(cls, rows: Rows, weights: Floats, amounts: Floats, exposures: Floats) -> Self:
        amount, exposure = (np.average(x, weights=weights) or 1 for x in (amounts, exposures))
        target, companion = amounts / amount, exposures / exposure
        rates = means_by_period(rows, target / companion, weights * companion)
        levels = np.log(rates.clip(1e-9))[None]
        return cls(target, companion, weights, rows.fold, levels, float(amount / exposure))

    @cached_property
    def _expected(self) -> Floats:
        return np.asarray(np.exp(self.base) * self.companion, np.float32)

    @cached_property
    def _saturated(self) -> Floats:
        ratios = np.where(self.truth > 0, self.truth / self._expected.clip(1e-30), 1)
        return np.asarray(self.truth * (np.log(ratios) - 1))

    def evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        scores = scores.clip(-MAX_SCORE, MAX_SCORE)
        mean = self._expected * np.exp(scores)
        return (mean - self.truth * scores + self._saturated)[0], mean

    def curved(self, mean: Floats, change: Floats) -> Floats:
        return mean * change

    def first_target(self, rows: Rows) -> Target:
        return self.reweighted(rows, np.zeros_like(self.base))

    def reweighted(self, rows: Rows, scores: Floats) -> Target:
        mean = self.evaluate(scores)[1][0].astype(float)
        curvature = mean.clip(_LEAST_WEIGHT * mean.mean() + 1e-30)
        step = (self.target - mean) / curvature
        weights = self.weights * curvature / self._dispersion(curvature)
        return self.working(rows, scores + step, weights, step**2)

    def _dispersion(self, mean: Floats) -> Floats | float:
        """Each row's variance over its mean, up to a factor."""
        return 1

    def constant(self, rows: Rows, regressors: Regressors, linear: Linear) -> Floats:
        return np.asarray(super().constant(rows, regressors, linear) + np.log(self.unit))
