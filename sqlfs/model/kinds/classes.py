"""Classes: log loss, and each further class's log odds against the first."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.model.kinds.base import Kind, Linear, Regressors, Target
from sqlfs.model.kinds.likelihood import Likelihood, Reweighted
from sqlfs.model.rows import Rows
from sqlfs.results.model import LOGIT

# Rows that look certain must keep some weight, or subsets without the columns that make them so
# would be misjudged. A row's risk is taken to be at least this much of the rarer class's share,
# and less as the errors shrink, since then only the rows near the border can tell columns apart.
_LEAST_RISK = 0.3
# With more classes, a multinomial regression at each size would cost more than the whole search.
_FEW = 12
# More classes than this are coded in as many dimensions.
_DIMENSIONS = 32
# This share of the scores' scatter is taken to lie within the classes in any case, or a class that
# one flag decides would drown the differences among the rest.
_LEAST_WITHIN = 0.02
# In rows: what a class that was not drawn is taken to weigh.
_UNSEEN = 0.002


def classes_of(rows: Rows, weights: Floats) -> Kind:
    kind = TwoClasses if rows.classes == 2 else Classes if rows.classes <= _FEW else ManyClasses
    return kind(rows.target, rows.companion, weights, rows.fold, _log_odds(rows, weights))


def _log_odds(rows: Rows, weights: Floats) -> Floats:
    """In time, each fold has its own class shares, with one row's worth of the overall ones."""
    cells, count = rows.labels * len(rows.slices) + rows.fold, rows.classes * len(rows.slices)
    sums = sum_by(cells, weights, count).reshape(rows.classes, -1)
    overall = (sums.sum(1) + _UNSEEN) / (sums.sum() + _UNSEEN * rows.classes)
    logs = np.log(sums * rows.by_time + overall[:, None])
    return np.asarray(logs[1:] - logs[0])


class Logistic(Reweighted):
    """A target from 0 to 1, whose mean is the logistic function of its score."""

    link = LOGIT

    def first_target(self, rows: Rows) -> Target:
        return self.working(rows, self.target[None], self.weights)

    def evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        # Far out, the exponential is subnormal, which is slow.
        log_odds = (self.base + scores).clip(-50, 50)
        against = np.exp(-log_odds)
        return (np.log1p(against) + (1 - self.truth) * log_odds)[0], 1 / (1 + against)

    def curved(self, mean: Floats, change: Floats) -> Floats:
        return mean * (1 - mean) * change

    def reweighted(self, rows: Rows, scores: Floats) -> Target:
        share = self.evaluate(scores)[1][0].astype(float)
        overall, left = np.average([self.target, share * (1 - share)], 1, self.weights)
        least = _LEAST_RISK * min(overall, 1 - overall) * math.sqrt(left / overall / (1 - overall))
        # Half the residual has the expectation p(1 - p) too, and bounds a surprising row's step.
        curvature = (np.maximum(share * (1 - share), least) + abs(self.target - share) / 2) / 2
        step = (self.target - share) / curvature
        working = scores[0] + step
        return self.working(rows, working[None], self.weights * curvature, step**2)


class _Labelled(Likelihood):
    def points(self, values: Floats) -> Floats:
        return np.insert(values, 0, 0, axis=-1)

    def model_fields(self, rows: Rows) -> dict[str, Any]:
        shares = np.exp(self.points(_log_odds(rows, rows.natural_weights).T).mean(0))
        weights = (shares.mean() / shares).tolist() if rows.is_balanced else []
        return {"link": LOGIT, "class_weights": tuple(weights)}

    def by_chance(self, loss: float) -> float:
        """Half a nat for each of the two scales."""
        return 1

    @property
    def least_spread(self) -> float:
        """The loss of one row that is confidently wrong."""
        return math.log(self.weights.sum() + 1)


class TwoClasses(_Labelled, Logistic):
    pass


class Classes(_Labelled):
    """The search regresses an indicator of each class, whose discriminants start the final fit."""

    link = LOGIT

    @cached_property
    def truth(self) -> Floats:
        return np.asarray(self.target == np.arange(1, len(self.levels) + 1)[:, None], np.float32)

    def first_target(self, rows: Rows) -> Target:
        if rows.classes > _DIMENSIONS:
            return self.working(rows, _few_dimensions(rows), self.weights)
        # Scaled so that each class matters as it does in the log loss.
        shares = (sum_by(rows.labels, self.weights, rows.classes) + _UNSEEN) / (len(rows) + 1)
        codes = np.diag(np.sqrt(-np.log(shares) / (1 - shares)))
        return self.working(rows, codes[:, rows.labels], self.weights)

    def evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        log_odds = self.base + scores
        top = np.maximum(log_odds.max(0), 0)
        odds = np.exp(np.maximum(log_odds - top, -50))
        total = odds.sum(0) + np.exp(-top)
        return top + np.log(total) - np.einsum("kn,kn->n", self.truth, log_odds), odds / total

    def curved(self, mean: Floats, change: Floats) -> Floats:
        return np.asarray(mean * (change - np.einsum("kn,kn->n", mean, change)))

    def information(self, mean: Floats) -> Floats:
        weighted = (mean * self.weights).astype(float)
        return np.asarray(np.diag(weighted.sum(1)) - weighted @ mean.T)

    def discriminants(self, sums: Callable[[], Floats], scatter: Floats) -> Linear:
        weights, totals = np.split(sums(), [1], axis=1)
        centres = totals / (weights + 1e-9)
        values, vectors = np.linalg.eigh((1 + _LEAST_WITHIN) * scatter - centres.T @ totals)
        precisions = weights.sum() / (values.clip(0) + 1 / len(values))
        slopes = centres @ vectors * precisions @ vectors.T
        constants = -(slopes * centres).sum(1) / 2
        return Linear(slopes[1:] - slopes[0], constants[1:] - constants[0])


class ManyClasses(Classes):
    """The calibrated discriminants are the final fit."""

    is_least_squares = True

    def constant(self, rows: Rows, regressors: Regressors, linear: Linear) -> Floats:
        if rows.classes <= _DIMENSIONS:
            return super().constant(rows, regressors, linear)
        levels = _log_odds(rows, rows.natural_weights)
        return np.asarray(levels[:, rows.is_latest].mean(1) + linear.constants)


def _few_dimensions(rows: Rows) -> Floats:
    """Codes for many classes, at a cost that does not grow with them.

    Half are random, which keeps any classes apart if they have rows enough. The others are the
    class's means, in other folds, of the inputs that differ most between classes.
    """
    order, half = np.argsort(rows.labels, kind="stable"), _DIMENSIONS // 2
    starts, sizes = np.unique(rows.labels[order], return_index=True, return_counts=True)[1:]
    totals = np.add.reduceat(rows.linear.take(order, axis=1), starts, axis=1)
    strongest = np.argsort(-(np.square(totals) @ (1 / sizes)), kind="stable")[:half]
    cells, count = rows.fold * rows.classes + rows.labels, len(rows.slices) * rows.classes
    lines = [np.ones(len(rows)), *rows.linear[strongest]]
    sums = np.reshape([sum_by(cells, x, count) for x in lines], (len(lines), -1, rows.classes))
    others = (rows.others @ sums)[:, rows.fold, rows.labels]
    random = np.random.default_rng(0).normal(size=(half, rows.classes))[:, rows.labels]
    return np.concatenate([others[1:] / (others[0] + 1), random / 2])
