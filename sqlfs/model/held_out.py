"""Turns least-squares scores into predictions, and measures their D2 on held-out rows.

A number is the score times a scale. Classes get linear discriminants of the scores, and two
scales that a logistic regression fits.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.design import Design, Moments
from sqlfs.model.fit import Fit

# Held-out rows times classes. More would cost more than the search, and add little precision.
_MAX_CELLS = 1_000_000


class Measured(NamedTuple):
    d2: float
    error: float
    """Its standard error."""
    scales: Floats
    """Of the two parts of `discriminants`."""
    steady: float
    """The D2 that decisions go by: of the target without its wild errors, if it has any."""


def discriminants(fit: Fit, class_sums: Floats | None = None) -> tuple[Floats, Floats]:
    """Each further class's log odds against the first: slopes on the scores, and constants."""
    moments = fit.moments
    if moments.design.rows.classes <= 2:
        return np.ones((1, 1)), np.ones(1)
    sums = sum_by_class(moments, fit.at) if class_sums is None else class_sums
    sizes, scores = sums[:, 0], sums[:, 1:] @ fit.beta
    centres = scores / (sizes[:, None] + 1e-9)
    within = (moments.scatter - fit.scatter - centres.T @ scores) / moments.weight
    # Without a ridge, a class that is told apart without error would drown the others.
    ridge = np.eye(len(within)) / len(within) / moments.weight
    values, vectors = np.linalg.eigh(within)
    slopes = (
        centres
        @ vectors
        / (values.clip(0) + ridge[0, 0] * RIDGE + RIDGE2 * values.clip(0).mean())
        @ vectors.T
    )
    constants = -(slopes * centres).sum(1) / 2
    return slopes[1:] - slopes[0], constants[1:] - constants[0]


RIDGE = 1
RIDGE2 = 0.0


def sum_by_class(moments: Moments, at: Integers) -> Floats:
    """By class: the training rows' weight, and their sums of some functions, centred."""
    design, rows = moments.design, moments.design.rows
    sums = np.zeros((rows.classes, 1 + len(at)))
    for block in np.flatnonzero(moments.split.train):
        part = rows.slices[block]
        labels, starts = np.unique(rows.labels[part], return_index=True)
        weights = design.target.weights[part].astype(np.float32)
        sums[labels, 0] += np.add.reduceat(weights, starts)
        sums[labels, 1:] += np.add.reduceat(design.functions[at, part] * weights, starts, axis=1).T
    sums[:, 1:] -= sums[:, :1] * moments.means[at]
    return sums


def measure(design: Design, models: Sequence[Sequence[Fit]]) -> list[Measured]:
    """Each model is a fit for each of the same splits, and is measured on their held-out rows."""
    rows, splits = design.rows, [fit.moments.split for fit in models[0]] if models else []
    if not splits:
        return [Measured(0.0, 0.0, np.zeros(2), 0.0)] * len(models)
    held = [np.flatnonzero(split.held[rows.block]) for split in splits]
    stride = math.ceil(sum(map(len, held)) * rows.classes / _MAX_CELLS) or 1
    held = [each[number % stride :: stride] for number, each in enumerate(held)]
    scored = [_score(design, [fits[at] for fits in models], each) for at, each in enumerate(held)]
    judge = _Classes if rows.classes else _Numbers
    judged = judge(design, np.concatenate(held))
    return [judged([each[number] for each in scored]) for number in range(len(models))]


_Scored = tuple[Floats, Floats, Floats]
"""The scores by dimension and row, and their `discriminants`."""


def _score(design: Design, fits: Sequence[Fit], held: Integers) -> list[_Scored]:
    """Of fits on the same training rows, in one product."""
    moments, used = fits[0].moments, np.unique(np.concatenate([fit.at for fit in fits]))
    betas = np.zeros((len(fits), len(moments.scatter), len(used)), np.float32)
    places = [np.searchsorted(used, fit.at) for fit in fits]
    for beta, fit, place in zip(betas, fits, places, strict=True):
        beta[:, place] = fit.beta.T
    values = np.empty((len(used), len(held)), np.float32)
    for line, function in zip(values, used.tolist(), strict=True):
        design.held_out[function].take(held, out=line, mode="clip")
    flat = betas.reshape(betas.shape[0] * betas.shape[1], len(used))
    scores = flat @ values - (flat @ moments.means[used].astype(np.float32))[:, None]
    sums = sum_by_class(moments, used) if design.rows.classes > 2 else None
    return [
        (each, *discriminants(fit, None if sums is None else sums[:, np.r_[0, 1 + place]]))
        for each, fit, place in zip(np.split(scores, len(fits)), fits, places, strict=True)
    ]


class _Judge:
    def __init__(self, design: Design, held: Integers) -> None:
        self._design, self._held, rows = design, held, design.rows
        # A row that is held out several times is still one row.
        self._weights = rows.weights[held] / np.bincount(held)[held]
        self._weights *= self._weights.sum() / (rows.weights[held] @ self._weights)
        clusters = held if rows.groups is None else rows.groups[held]
        self._clusters = clusters

    def _summed_up(self, loss: Floats, null: Floats, fitted: float) -> tuple[float, float]:
        """D2 and its error. `fitted` is the loss that the scales save only on these rows."""
        total = self._weights @ null or 1
        ratio = (self._weights @ loss + fitted) / total
        spread = np.bincount(self._clusters, self._weights * (loss - ratio * null))
        # Nadeau and Bengio's allowance for the training rows' own chance.
        return float(1 - ratio), math.sqrt(1.25 * spread @ spread) / total


class _Numbers(_Judge):
    def __init__(self, design: Design, held: Integers) -> None:
        super().__init__(design, held)
        truth = design.rows.centred(design.target.truth, design.rows.weights)[held]
        self._unit = abs(truth).max() or 1
        self._truth = truth / self._unit

    def __call__(self, scored: Sequence[_Scored]) -> Measured:
        scores = np.concatenate([each[0][0] for each in scored]).astype(float)
        d2, error, scale = self._against(self._truth, scores)
        target = self._design.target
        steady = self._against(target.values[0, self._held], scores)[0] if target.is_robust else d2
        return Measured(d2, error, np.array([scale * self._unit, 0]), steady)

    def _against(self, truth: Floats, scores: Floats) -> tuple[float, float, float]:
        weighted = self._weights * scores
        if not (scale := max(weighted @ truth, 0) / (weighted @ scores or 1)):
            return 0.0, 0.0, 0.0
        loss = np.square(truth - scale * scores)
        return *self._summed_up(
            loss, np.square(truth), np.average(loss, weights=self._weights)
        ), scale


class _Classes(_Judge):
    def __init__(self, design: Design, held: Integers) -> None:
        super().__init__(design, held)
        rows, log_prior = design.rows, np.log(design.target.truth).astype(np.float32)
        labels, blocks = rows.labels[held], rows.block[held]
        self._null = -log_prior[labels, blocks].astype(float)
        self._base = (log_prior[1:] - log_prior[0])[:, blocks]
        self._truth = (labels == np.arange(1, rows.classes)[:, None]).astype(np.float32)
        # One more row of no certain class keeps the scales finite where the rows are separable.
        doubt = np.float32(1 / (self._weights.sum() + 1))
        self._goal = (1 - doubt) * self._truth + doubt * np.exp(log_prior[1:])[:, blocks]
        self._scales = np.zeros(2)

    def __call__(self, scored: Sequence[_Scored]) -> Measured:
        parts = self._parts(scored)
        if not parts[0].any():
            return Measured(0.0, 0.0, np.zeros(2), 0.0)
        self._scales, log_odds, normaliser = self._calibrate(parts)
        loss = normaliser - (self._truth * log_odds).sum(0)
        d2, error = self._summed_up(loss.astype(float), self._null, 1)
        return Measured(d2, error, self._scales, d2)

    def log_odds(self, scored: Sequence[_Scored]) -> Floats:
        return self._calibrate(self._parts(scored))[1]

    def _parts(self, scored: Sequence[_Scored]) -> Floats:
        parts, start = np.empty((2, *self._base.shape), np.float32), 0
        for scores, slopes, constants in scored:
            part = slice(start, start := start + scores.shape[1])
            parts[0, :, part], parts[1, :, part] = (
                slopes.astype(np.float32) @ scores,
                constants[:, None],
            )
        return parts

    def _calibrate(self, parts: Floats) -> tuple[Floats, Floats, Floats]:
        """Newton's method with step halving, from the scales of the model before."""
        weights = self._weights.astype(np.float32)
        goal = (parts * self._goal).sum(1) @ weights
        best, step, least = np.zeros(2), self._scales, float(self._weights @ self._null)
        offset = (self._base * self._goal).sum(0) @ weights
        for _ in range(50):
            scales = best + step
            scales[0] = max(scales[0], 0)
            log_odds = (
                self._base + np.float32(scales[0]) * parts[0] + np.float32(scales[1]) * parts[1]
            )
            top = np.maximum(log_odds.max(0), 0)
            odds = np.exp(log_odds - top)
            total = odds.sum(0) + np.exp(-top)
            normaliser = top + np.log(total)
            loss = float(normaliser @ self._weights - offset - scales @ goal)
            if loss > least + 0.05 and step.any():
                step = step / 2 * (best.any() or least < math.inf and _ > 0)
                continue
            best, least, expected = scales, loss, parts * (odds / total)
            means = expected.sum(1)
            gradient = goal - means @ weights
            hessian = (expected * weights).reshape(2, -1) @ parts.reshape(2, -1).T - (
                means * weights
            ) @ means.T
            step = np.linalg.solve(hessian + np.diag(hessian.diagonal() * 1e-5 + 1e-12), gradient)
            if step @ gradient < 0.05 or (scales[0] == 0 and step[0] < 0):
                break
        return best, log_odds, normaliser


def fitted_log_odds(fit: Fit) -> Floats:
    """Of two classes, by row: calibrated on the rows that it was fitted to."""
    design = fit.moments.design
    judge = _Classes(design, np.arange(len(design.rows)))
    return judge.log_odds([(fit.fitted().astype(np.float32), *discriminants(fit))])[0].astype(float)
