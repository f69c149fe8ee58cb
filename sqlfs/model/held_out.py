"""Measures D2 on held-out rows, which also give each model the scale that suits it."""

import math
from collections.abc import Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.design import Design
from sqlfs.model.fit import Fit
from sqlfs.model.link import Calibration, Scored, discriminants, sum_by_class
from sqlfs.model.rows import Rows, Split

# Held-out rows times classes. More would cost more than the search, and add little precision.
_MAX_CELLS = 600_000


class Measured(NamedTuple):
    d2: float
    error: float
    """Its standard error."""
    scales: Floats
    """The factor for a number's prediction, or those for the slopes and constants of classes."""
    robust_d2: float
    robust_error: float
    """These two are what the cut goes by: with wild errors clipped, if the target has any."""


NOTHING = Measured(0.0, 0.0, np.zeros(2), 0.0, 0.0)


def measure(design: Design, models: Sequence[Sequence[Fit]]) -> list[Measured]:
    """Each model is a fit for each of the same splits, and is measured on their held-out rows."""
    if not models or not models[0]:
        return [NOTHING] * len(models)
    held = held_rows(design.rows, [fit.moments.split for fit in models[0]])
    scored = [_score(design, [fits[at] for fits in models], each) for at, each in enumerate(held)]
    return measure_scored(design, held, scored)


def held_rows(rows: Rows, splits: Sequence[Split]) -> list[list[slice]]:
    """By split: the rows that measure it."""
    held = [list(compress(rows.slices, split.held)) for split in splits]
    count = sum(part.stop - part.start for parts in held for part in parts)
    stride = math.ceil(count * rows.classes / _MAX_CELLS) or 1
    return [
        [slice(part.start + number % stride, part.stop, stride) for part in parts]
        for number, parts in enumerate(held)
    ]


def measure_scored(
    design: Design, held: Sequence[Sequence[slice]], scored: Sequence[Sequence[Scored]]
) -> list[Measured]:
    """`scored` is by split and model."""
    judge = _Judge(design, np.r_[*chain(*held)])
    return [judge.measure(own) for own in zip(*scored, strict=True)]


def _score(design: Design, fits: Sequence[Fit], held: Sequence[slice]) -> list[Scored]:
    """Predicts the held-out rows with fits on the same training rows, in one product."""
    moments, used = fits[0].moments, np.unique(np.concatenate([fit.at for fit in fits]))
    betas = np.zeros((len(fits), len(moments.scatter), len(used)), np.float32)
    places = [np.searchsorted(used, fit.at) for fit in fits]
    for beta, fit, place in zip(betas, fits, places, strict=True):
        beta[:, place] = fit.beta.T
    flat = np.concatenate(betas)
    products = np.concatenate([flat @ design.held_out(used, part) for part in held], axis=1)
    products -= flat @ moments.means[used, None].astype(np.float32)
    scores = np.split(products, len(fits))
    sums = sum_by_class(moments, used) if design.rows.classes > 2 else None
    return [
        Scored(own, *discriminants(fit, None if sums is None else sums[:, np.r_[0, 1 + place]]))
        for own, fit, place in zip(scores, fits, places, strict=True)
    ]


class _Judge:
    def __init__(self, design: Design, held: Integers) -> None:
        self._design, self._held, rows = design, held, design.rows
        # A row that is held out several times is still one row.
        self._weights = rows.weights[held] / np.bincount(held)[held]
        self._weights *= self._weights.sum() / (rows.weights[held] @ self._weights)
        self._clusters = held if rows.groups is None else rows.groups[held]
        if rows.classes:
            self._calibration = Calibration(design, held, self._weights)
        else:
            self._truth = rows.centred(design.target.truth, rows.weights)[held]

    def measure(self, scored: Sequence[Scored]) -> Measured:
        if not any(each.scores.any() for each in scored):
            return NOTHING
        if self._design.rows.classes:
            _, loss = self._calibration.fit(scored)
            # Two scales that are fitted to these rows gain one nat by chance.
            d2, error = self._summed_up(loss, self._calibration.null, 1)
            return Measured(d2, error, self._calibration.scales, d2, error)
        scores, target = np.concatenate([each.scores[0] for each in scored]), self._design.target
        measured = self._of_numbers(self._truth, scores)
        if not target.is_robust:
            return measured
        robust = self._of_numbers(target.values[0, self._held], scores)
        return measured._replace(robust_d2=robust.d2, robust_error=robust.error)

    def _of_numbers(self, truth: Floats, scores: Floats) -> Measured:
        weighted, size = self._weights * scores, float(abs(truth).max()) or 1
        if not (scale := max(float(weighted @ truth), 0) / float(weighted @ scores or 1)):
            return NOTHING
        loss, null = np.square((truth - scale * scores) / size), np.square(truth / size)
        # A scale that is fitted to these rows gains one row's loss by chance.
        d2, error = self._summed_up(loss, null, self._weights @ loss / self._weights.sum())
        return Measured(d2, error, np.array([scale, 0]), d2, error)

    def _summed_up(self, loss: Floats, null: Floats, by_chance: float) -> tuple[float, float]:
        """D2 and its standard error."""
        total = float(self._weights @ null) or 1
        ratio = float(self._weights @ loss + by_chance) / total
        spread = np.bincount(self._clusters, self._weights * (loss - ratio * null))
        # The training rows are a sample too: Nadeau and Bengio add test rows over training rows.
        return 1 - ratio, math.sqrt((1 + 1 / 4) * spread @ spread) / total
