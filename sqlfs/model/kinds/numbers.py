"""Numbers: squared error, under the identity or, where that does as well, a log or logit link."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.kinds.base import Kind, Linear, Regressors, Target, means_by_period
from sqlfs.model.kinds.classes import Logistic
from sqlfs.model.kinds.counts import Counts
from sqlfs.model.kinds.likelihood import Reweighted
from sqlfs.model.rows import Rows
from sqlfs.results.model import IDENTITY

# An error is wild if it is over twice what this share of the errors exceed: 3.3 normal deviations.
_WILD = 0.1
# A limit for wild errors is learnt from at least so many rows, and there are at most so many.
_ROWS_PER_LIMIT, _MAX_LIMITS = 200, 50
# In standard errors: so clearly must the residuals bend upwards for a log link to be tried.
_BENT = 3
_MAX_NAMED = 3


@dataclass(frozen=True)
class _Squared(Kind):
    """No prediction lies outside the range of the target."""

    bounds: tuple[float, float] = (-np.inf, np.inf)
    """As `target` has them."""

    def _squares(self, predicted: Floats) -> Floats:
        return np.asarray(np.square(self.target - predicted[0].clip(*self.bounds)))

    def model_fields(self, rows: Rows) -> dict[str, Any]:
        return {"link": self.link, "low": float(rows.tamed.min()), "high": float(rows.tamed.max())}

    def doubts(self, rows: Rows) -> list[str]:
        tamed = rows.tamed
        wild = rows.target[abs(rows.target - tamed) > 0]
        if not len(wild):
            return []
        values = sorted(set(wild.tolist()), key=abs, reverse=True)
        listed = ", ".join(f"{each:.15g}" for each in values[:_MAX_NAMED]) + ", ..." * (
            len(values) > _MAX_NAMED
        )
        return [
            f"The target has isolated wild values ({listed}). For D2 and the model, they are "
            f"clipped to lie from {tamed.min():.6g} to {tamed.max():.6g}."
        ]


class _Linked(_Squared, Reweighted):
    """Fitted by quasi-likelihood, which needs only the mean to be right."""

    def errors(self, scores: Floats) -> Floats:
        return self._squares(self.evaluate(scores)[1])


class Amount(_Linked, Counts):
    """Never negative, with causes that multiply."""

    def _dispersion(self, mean: Floats) -> Floats | float:
        """Errors often grow in proportion to the amount. The line goes through the rows that hold
        the lower and the upper half of the total."""
        order = np.argsort(mean)
        halves = np.split(
            order, [mean[order].cumsum().searchsorted(mean.sum() / 2).clip(1, len(mean) - 1)]
        )
        low, high = (np.square(self.target - mean)[own].sum() / mean[own].sum() for own in halves)
        small, large = (mean[own] @ mean[own] / mean[own].sum() for own in halves)
        slope = np.clip((high - low) / (large - small + 1e-30), 0, low / small)
        return np.asarray(low + slope * (mean - small) + low / 100 + 1e-30)


class Share(_Linked, Logistic):
    """From 0 to 1."""


class Number(_Squared):
    link, is_least_squares = IDENTITY, True

    @classmethod
    def of(cls, rows: Rows, weights: Floats) -> Self:
        tamed = rows.tamed
        origin = float(np.average(tamed, weights=weights))
        unit = float(abs(tamed - origin).max()) or 1
        target = (tamed - origin) / unit
        levels, bounds = means_by_period(rows, target, weights)[None], (target.min(), target.max())
        return cls(target, rows.companion, weights, rows.fold, levels, unit, origin, bounds)

    def first_target(self, rows: Rows) -> Target:
        return self.working(rows, self.target[None], self.weights)

    def better_targets(
        self, rows: Rows, fitted: Floats, scores_under: Callable[[Kind], Floats]
    ) -> Iterator[Target]:
        values, fitted = self.first_target(rows).values[0], fitted[0]
        if kind := self._linked(rows, values - fitted, fitted):
            yield kind.reweighted(rows, scores_under(kind))
        if (clipped := _clipped_errors(rows, values - fitted, fitted)) is not None:
            target = self.working(rows, (fitted + clipped)[None], self.weights, clipped**2)
            levels, bounds = np.zeros_like(self.levels), (-np.inf, np.inf)
            robust = replace(self, target=target.values[0], levels=levels, bounds=bounds)
            yield replace(target, robust=robust)

    def _linked(self, rows: Rows, errors: Floats, fitted: Floats) -> _Linked | None:
        tamed, weights = rows.tamed, self.weights
        if tamed.min() < 0 or not fitted.any() or rows.is_short:
            return None
        kind: _Linked
        if tamed.max() <= 1:
            shares = means_by_period(rows, tamed, weights).clip(1e-9, 1 - 1e-9)
            kind = Share(
                tamed, rows.companion, weights, rows.fold, np.log(shares / (1 - shares))[None]
            )
        else:
            # Tukey's test: where causes multiply, the errors rise with the square of their sum.
            pulls = (
                weights
                * errors
                * (np.square(fitted) - np.average(np.square(fitted), weights=weights))
            )
            # A long tail can hide that from the test, and is itself a sign of it.
            if pulls.sum() < _BENT * np.linalg.norm(pulls) and tamed.std() < tamed.mean():
                return None
            kind = Amount.over(rows, weights, tamed, np.ones(len(rows)))
        return replace(kind, bounds=(kind.target.min(), kind.target.max()))

    def errors(self, scores: Floats) -> Floats:
        return self._squares(self.base + scores)

    def calibrate(self, parts: Floats, start: Floats) -> Floats:
        scores = parts[0, 0].astype(float)
        weighted = self.weights * scores
        return np.array(
            [max(weighted @ (self.target - self.base[0]), 0) / (weighted @ scores or 1), 0]
        )

    def constant(self, rows: Rows, regressors: Regressors, linear: Linear) -> Floats:
        level = np.average(self.target, weights=self.weights * rows.is_latest[rows.fold])
        return np.array([level + self.origin / self.unit])

    def points(self, values: Floats) -> Floats:
        return values * self.unit


def _clipped_errors(rows: Rows, errors: Floats, fitted: Floats) -> Floats | None:
    """Huber's, if some are wild. Errors may grow with the prediction, so each is held against
    those of like predictions."""
    errors, limit = errors - np.median(errors), np.empty(len(rows))
    count = np.clip(len(rows) // _ROWS_PER_LIMIT, 1, _MAX_LIMITS)
    for alike in np.array_split(np.argsort(fitted, kind="stable"), count):
        # One row for each value of the target, so that many zeros do not decide the limit.
        different = alike[np.unique(rows.target[alike], return_index=True)[1]]
        limit[alike] = 2 * np.quantile(abs(errors[different]), 1 - _WILD)
    clipped = errors.clip(-limit, limit)
    return clipped if limit.all() and np.var(clipped) < (1 - _WILD) * np.var(errors) else None
