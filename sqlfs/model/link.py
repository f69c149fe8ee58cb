"""Turns least-squares scores into class probabilities.

Linear discriminants of the scores give each class a slope and a constant, and a logistic
regression then fits one scale for all the slopes and one for all the constants.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.design import Design, Moments
from sqlfs.model.fit import Fit

# In nats over all rows: a calibration that is this near its optimum is done.
_PRECISION = 0.1


class Scored(NamedTuple):
    scores: Floats
    """By dimension and row."""
    slopes: Floats
    constants: Floats


def discriminants(fit: Fit, class_sums: Floats | None = None) -> tuple[Floats, Floats]:
    """Each further class's log odds against the first: slopes on the scores, and constants."""
    moments = fit.moments
    if moments.design.rows.classes <= 2:
        return np.ones((1, 1)), np.ones(1)
    sums = sum_by_class(moments, fit.at) if class_sums is None else class_sums
    return discriminants_of(sums[:, 0], sums[:, 1:] @ fit.beta, moments.scatter - fit.scatter)


def discriminants_of(weights: Floats, totals: Floats, scatter: Floats) -> tuple[Floats, Floats]:
    """From each class's weight and sum of scores, and the scatter of all scores."""
    if len(weights) <= 2:
        return np.ones((1, 1)), np.ones(1)
    centres = totals / (weights[:, None] + 1e-9)
    values, vectors = np.linalg.eigh(scatter - centres.T @ totals)
    # One row's worth of scatter is added, or a perfectly separated class would drown the rest.
    slopes = centres @ vectors * (weights.sum() / (values.clip(0) + 1 / len(values))) @ vectors.T
    constants = -(slopes * centres).sum(1) / 2
    return slopes[1:] - slopes[0], constants[1:] - constants[0]


def sum_by_class(moments: Moments, at: Integers) -> Floats:
    """By class: the training rows' weight, and their sums of some functions, centred."""
    total = np.tensordot(
        moments.split.train.astype(np.float32), moments.design.class_sums[:, :, np.r_[0, 1 + at]], 1
    )
    return np.column_stack([total[:, 0], total[:, 1:] - total[:, :1] * moments.means[at]])


class Calibration:
    """Fits the two scales on some rows, for one model after another."""

    def __init__(self, design: Design, rows: Integers, weights: Floats) -> None:
        log_prior = np.log(design.target.truth).astype(np.float32)
        labels, folds = design.rows.labels[rows], design.rows.fold[rows]
        self.null = -log_prior[labels, folds].astype(float)
        """Each row's log loss without any column."""
        self.scales, self._weights = np.zeros(2), weights
        self._base = (log_prior[1:] - log_prior[0]).take(folds, axis=1)
        self._truth = (labels == np.arange(1, len(log_prior))[:, None]).astype(np.float32)
        # One more row of no certain class keeps the scales finite where the rows are separable.
        doubt, prior = 1 / (weights.sum() + 1), np.exp(log_prior[1:]).take(folds, axis=1)
        self._goal = (((1 - doubt) * self._truth + doubt * prior) * weights).astype(np.float32)

    def fit(self, scored: Sequence[Scored]) -> tuple[Floats, Floats]:
        """The rows' log odds and log losses. Newton's method starts from the last scales."""
        parts, start = np.empty((2, *self._base.shape), np.float32), 0
        for scores, slopes, constants in scored:
            own = slice(start, start := start + scores.shape[1])
            parts[0, :, own] = np.dot(slopes.astype(np.float32), scores)
            parts[1, :, own] = constants[:, None]
        flat, weights = parts.reshape(2, -1), self._weights.astype(np.float32)
        goal, offset = flat @ self._goal.ravel(), np.vdot(self._base, self._goal)
        best, step, least = np.zeros(2), self.scales, self._weights @ self.null
        for turn in range(50):
            scales = np.maximum(best + step, [0, -np.inf])
            log_odds = self._base + (scales.astype(np.float32) @ flat).reshape(self._base.shape)
            shares, normaliser = _softmax(log_odds)
            loss = normaliser @ self._weights - offset - scales @ goal
            if loss > least + _PRECISION and step.any():
                step = step / 2 if turn else np.zeros(2)
                continue
            best, least, means = scales, loss, np.einsum("pkn,kn->pn", parts, shares)
            gradient = goal - means @ weights
            hessian = (flat * (shares * weights).ravel()) @ flat.T - (means * weights) @ means.T
            step = np.linalg.solve(
                hessian + np.diag(abs(hessian.diagonal()) * 1e-5 + 1e-9), gradient
            )
            if step @ gradient < 2 * _PRECISION or (scales[0] == 0 and step[0] < 0):
                break
        self.scales = scales
        return log_odds, normaliser - np.einsum("kn,kn->n", self._truth, log_odds)


def _softmax(log_odds: Floats) -> tuple[Floats, Floats]:
    """The further classes' probabilities, and the negative logarithm of the first's."""
    top = np.maximum(log_odds.max(0), 0)
    # Far below this, the result is subnormal, which is slow.
    odds = np.exp(np.maximum(log_odds - top, -50))
    total = odds.sum(0) + np.exp(-top)
    return odds / total, top + np.log(total)


def fitted_log_odds(fit: Fit) -> Floats:
    """Of two classes, by row: calibrated on the rows that it was fitted to."""
    design, rows = fit.moments.design, fit.moments.design.rows
    scored = Scored(fit.fitted().astype(np.float32), *discriminants(fit))
    log_odds, _ = Calibration(design, np.arange(len(rows)), rows.weights).fit([scored])
    return log_odds.ravel().astype(float)
