"""The target as a weighted least-squares problem, which is what the search solves."""

from dataclasses import dataclass, replace

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.model.binning import FINE, TAIL
from sqlfs.model.rows import HUGE, Rows

# A target is clipped so many times the range of its middle 90% beyond that range. Values further
# out are errors or special codes.
_FENCE = 5
# An error is wild if it is over twice what this share of the errors exceed: 3.3 normal deviations.
_WILD = 0.1
# A limit for wild errors is learnt from at least so many rows, and there are at most so many.
_ROWS_PER_LIMIT, _MAX_LIMITS = 200, 50
# A row's risk is taken to be at least this much of the rarer class's share. Rows that look certain
# must keep some weight, or subsets without the columns that make them so would be misjudged.
_LEAST_RISK = 0.3


@dataclass(frozen=True)
class Target:
    values: Floats
    """By dimension and row; centred."""
    weights: Floats
    """Scaled so that they add up to the number of independent rows that they are worth."""
    residuals: Floats
    """By row: a first model's squared residual, or the target's own square. It gives variances."""
    truth: Floats
    """By row, the number that D2 is measured on; or by class and fold, the prior."""
    is_robust: bool = False
    """Whether wild errors were clipped in `values`."""


def plain_target(rows: Rows) -> Target:
    """A number is winsorised. Classes are coded so that each matters as in the log loss."""
    if not rows.classes:
        truth, clipped = _winsorised(rows.target.clip(-HUGE, HUGE))
        return _weighted(rows, clipped[None], rows.weights, truth)
    cells = rows.labels * len(rows.slices) + rows.fold
    sums = sum_by(cells, rows.weights, rows.classes * len(rows.slices))
    sums = sums.reshape(rows.classes, -1)
    overall = (sums.sum(1) + TAIL) / (sums.sum() + TAIL * rows.classes)
    # In time, each fold has its own class shares, with one row's worth of the overall ones.
    prior = (sums * rows.by_time + overall[:, None]) / (sums.sum(0) * rows.by_time + 1)
    if rows.classes == 2:
        values = rows.target[None]
    elif rows.classes <= 2 * FINE:
        values = np.diag(np.sqrt(-np.log(overall) / (1 - overall)))[:, rows.labels]
    else:
        values = _few_dimensions(rows)
    return _weighted(rows, values, rows.weights, prior)


def _few_dimensions(rows: Rows) -> Floats:
    """Codes for many classes, at a cost that does not grow with them.

    Half are random, which keeps any classes apart if they have rows enough. The others are the
    class's means, in other folds, of the inputs that differ most between classes.
    """
    order = np.argsort(rows.labels, kind="stable")
    starts, sizes = np.unique(rows.labels[order], return_index=True, return_counts=True)[1:]
    between = np.square(np.add.reduceat(rows.linear.take(order, axis=1), starts, axis=1)) @ (
        1 / sizes
    )
    cells, count = rows.fold * rows.classes + rows.labels, len(rows.slices) * rows.classes
    lines = [np.ones(len(rows)), *rows.linear[np.argsort(-between, kind="stable")[:FINE]]]
    sums = np.reshape(
        [sum_by(cells, line, count) for line in lines], (len(lines), -1, rows.classes)
    )
    others = (rows.others @ sums)[:, rows.fold, rows.labels]
    random = np.random.default_rng(0).normal(size=(FINE, rows.classes))[:, rows.labels]
    return np.concatenate([others[1:] / (others[0] + 1), random / 2])


def logistic_target(rows: Rows, plain: Target, log_odds: Floats) -> Target:
    """One step of iteratively reweighted least squares, from a first model of two classes."""
    least = _LEAST_RISK * plain.truth.mean(1).min()
    share = np.clip(1 / (1 + np.exp(-log_odds.clip(-50, 50))), least, 1 - least)
    # Half the residual has the same expectation as p(1 - p), and bounds a surprising row's step.
    curvature = (share * (1 - share) + abs(rows.target - share) / 2) / 2
    step = (rows.target - share) / curvature
    working = np.log(share / (1 - share)) + step
    return _weighted(rows, working[None], rows.weights * curvature, plain.truth, step**2)


def robust_target(rows: Rows, plain: Target, fitted: Floats) -> Target:
    """Huber's pseudo-observations, if a first model of a number leaves wild errors."""
    errors = plain.values[0] - fitted
    errors -= np.median(errors)
    # Errors may grow with the prediction, so each is held against those of like predictions.
    limit, order = np.empty(len(rows)), np.argsort(fitted, kind="stable")
    for alike in np.array_split(order, np.clip(len(rows) // _ROWS_PER_LIMIT, 1, _MAX_LIMITS)):
        # One row for each value of the target, so that many zeros do not decide the limit.
        different = alike[np.unique(rows.target[alike], return_index=True)[1]]
        limit[alike] = 2 * np.quantile(abs(errors[different]), 1 - _WILD)
    clipped = errors.clip(-limit, limit)
    if not limit.all() or np.var(clipped) > (1 - _WILD) * np.var(errors):
        return plain
    robust = _weighted(rows, (fitted + clipped)[None], rows.weights, plain.truth, clipped**2)
    return replace(robust, is_robust=True)


def _winsorised(target: Floats) -> tuple[Floats, Floats]:
    """Clipped at its fences, for D2; and at its tails too, so that few rows cannot steer a fit."""
    # Of the different values, so that many zeros do not decide the range.
    shares = [TAIL, _WILD / 2, 1 - _WILD / 2, 1 - TAIL]
    lowest, low, high, highest = np.quantile(np.unique(target), shares, method="nearest")
    fenced = target.clip(low - _FENCE * (high - low), high + _FENCE * (high - low))
    return fenced, fenced.clip(lowest, highest)


def _weighted(
    rows: Rows, values: Floats, weights: Floats, truth: Floats, residuals: Floats | None = None
) -> Target:
    values = rows.centred(values / (abs(values).max() or 1), weights)
    values /= np.sqrt(np.average(np.square(values).sum(0), weights=weights)) or 1
    squares = (np.square(values).sum(0) if residuals is None else residuals) + 1 / HUGE
    # The sandwich estimate: with this scale, a weighted sum varies as that of so many plain rows.
    scale = (weights @ squares) / (weights**2 @ squares)
    return Target(values, weights * scale, squares, truth)
