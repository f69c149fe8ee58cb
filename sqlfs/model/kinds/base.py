"""What the search, the measures and the scorecard ask of a kind of target."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask, sum_by
from sqlfs.model.rows import HUGE, Rows


class Linear(NamedTuple):
    """A linear predictor, in the link's units and beyond the level that no column gives."""

    slopes: Floats
    """By dimension, and by function or score."""
    constants: Floats


class Regressors(NamedTuple):
    """The functions of a final fit."""

    values: Floats
    """By function and row. It may have other functions too, which saves a copy."""
    places: Integers
    """Those of its own. The rest is by these."""
    means: Floats
    covariance: Floats
    ridge: Floats
    """By function: its penalty, in the units of the covariance."""

    def scores(self, linear: Linear) -> Floats:
        slopes = np.zeros((len(linear.slopes), self.places.max(initial=-1) + 1), np.float32)
        slopes[:, self.places] = linear.slopes
        shift = (linear.constants - linear.slopes @ self.means).astype(np.float32)
        return np.asarray(slopes @ self.values[: slopes.shape[1]] + shift[:, None])

    def products(self, residuals: Floats) -> Floats:
        """By dimension: with each centred function, and then with a constant."""
        sums, values = residuals.sum(1, keepdims=True), self.values[: self.places.max() + 1]
        return np.hstack([(residuals @ values.T)[:, self.places] - sums * self.means, sums])


@dataclass(frozen=True)
class Target:
    """A target as a weighted least-squares problem, which is what the search solves."""

    kind: "Kind"
    values: Floats
    """By dimension and row; centred."""
    weights: Floats
    """Scaled so that they add up to the number of independent rows that they are worth."""
    residuals: Floats
    """By row: a first model's squared residual, or the target's own square. It gives variances."""
    robust: "Kind | None" = None
    """The kind with its wild errors clipped, if `values` has them so."""


@dataclass(frozen=True)
class Kind(ABC):
    """The target of some rows. *Scores* are by dimension and row, and 0 without any column."""

    link: ClassVar[str]
    is_least_squares: ClassVar[bool] = False
    """Whether calibrated least squares is its final fit."""

    target: Floats
    companion: Floats
    weights: Floats
    fold: Integers
    levels: Floats
    """By dimension and fold: the linear predictor without any column. It varies only in time."""
    unit: float = 1
    origin: float = 0
    """The true target is the origin plus so many units."""

    def on(self, at: Integers | slice, weights: Floats) -> Self:
        """For some of its rows."""
        own = {name: getattr(self, name)[at] for name in ("target", "companion", "fold")}
        return replace(self, **own, weights=weights.astype(np.float32))

    @cached_property
    def base(self) -> Floats:
        return self.levels.astype(np.float32).take(self.fold, axis=1)

    @abstractmethod
    def first_target(self, rows: Rows) -> Target:
        """The working response without any column."""

    def better_targets(
        self, rows: Rows, fitted: Floats, scores_under: Callable[["Kind"], Floats]
    ) -> Iterator[Target]:
        """Those worth trying, after a first search has `fitted` the first. `scores_under` gives
        the scores of that search's final fit under any kind."""
        return iter(())

    @abstractmethod
    def errors(self, scores: Floats) -> Floats:
        """Each row's loss, as D2 measures it."""

    def discriminants(self, sums: Callable[[], Floats], scatter: Floats) -> Linear:
        """How least squares' scores become this kind's, up to one scale for the slopes and one for
        the constants. `sums` gives, by label, the weight and then the sums of those scores."""
        return Linear(np.ones((1, 1)), np.ones(1))

    @abstractmethod
    def calibrate(self, parts: Floats, start: Floats) -> Floats:
        """The two scales under which the sum of two sets of scores fits best."""

    def fitted(
        self, regressors: Regressors, start: Linear, near: Linear | None, precision: float
    ) -> Linear:
        """The final fit, from calibrated least squares or a better start `near` it. It ends when a
        step would gain less than `precision` of the loss that it has removed."""
        return start

    def idle(self, regressors: Regressors, linear: Linear, terms: Integers) -> Mask:
        """By term: whether a final fit does as well without it. `terms` are by function."""
        return np.zeros(terms.max() + 1, bool)

    @abstractmethod
    def constant(self, rows: Rows, regressors: Regressors, linear: Linear) -> Floats:
        """The linear predictor of an average row; in time, of an average later row."""

    def points(self, values: Floats) -> Floats:
        """Turns the last axis, which is by dimension, into points."""
        return values

    def model_fields(self, rows: Rows) -> dict[str, Any]:
        return {"link": self.link}

    def by_chance(self, loss: float) -> float:
        """What a scale gains by being fitted to these rows, which have this total loss."""
        return loss / float(self.weights.sum())

    @property
    def least_spread(self) -> float:
        """How much the rows' total loss may vary at least, however well they were all predicted."""
        return 0

    def figures(self, scores: Floats) -> dict[str, float]:
        """What a result says of held-out scores besides their D2."""
        return {}

    def doubts(self, rows: Rows) -> list[str]:
        return []

    def working(
        self, rows: Rows, values: Floats, weights: Floats, residuals: Floats | None = None
    ) -> Target:
        values = rows.centred(values / (abs(values).max() or 1), weights)
        values /= np.sqrt(np.average(np.square(values).sum(0), weights=weights)) or 1
        squares = (np.square(values).sum(0) if residuals is None else residuals) + 1 / HUGE
        # The sandwich estimate: so scaled, a weighted sum varies as that of so many plain rows.
        scale = (weights @ squares) / (weights**2 @ squares)
        return Target(self, values, weights * scale, squares)


def means_by_period(rows: Rows, values: Floats, weights: Floats) -> Floats:
    """By fold: the mean. In time it is the fold's own, with one row's worth of the overall one."""
    overall, count = weights @ values / weights.sum(), len(rows.slices)
    sums, sizes = (
        sum_by(rows.fold, each, count) * rows.by_time for each in (weights * values, weights)
    )
    return np.asarray((sums + overall * weights.mean()) / (sizes + weights.mean()))
