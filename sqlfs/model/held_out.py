"""Measures D2 on held-out rows, which also give each model the scale that suits it."""

import math
from collections.abc import Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.design import Design
from sqlfs.model.fit import Fit
from sqlfs.model.kinds.base import Kind, Linear
from sqlfs.model.monotone import held_monotone
from sqlfs.model.predictor import Predictors
from sqlfs.model.rows import Rows, Split
from sqlfs.preparation.sample.folds import periods

# Held-out rows times classes. More would cost more than the search, and add little precision.
_MAX_CELLS = 600_000
# Rows in time err alike for a while, so the later ones are this many pieces of evidence.
_BLOCKS = 12


class Measured(NamedTuple):
    d2: float
    margin: float
    """Half the width of its 95% interval."""
    robust_d2: float
    robust_error: float
    """With its standard error, what the cut goes by: wild errors are clipped, if there are any."""
    scales: tuple[Floats, ...] = (np.zeros(2),)
    """As `Predictors.scaled` takes them."""
    held_out: tuple[Kind, Floats] | None = None
    """The held-out rows and their scores."""


NOTHING = Measured(0.0, 0.0, 0.0, 0.0)


class Scored(NamedTuple):
    scores: Floats
    """By dimension and row."""
    linear: Linear
    """From those to the scores of the target's kind."""


def measure(
    design: Design, models: Sequence[Sequence[Fit]], *, final: bool = False
) -> list[Measured]:
    """Each model is a fit for each of the same splits, and is measured on their held-out rows.

    With `final` it is the model that would be stored, and otherwise calibrated least squares.
    """
    if not models or not models[0]:
        return [NOTHING] * len(models)
    models = [[*map(held_monotone, fits)] for fits in models]
    held = held_rows(design.rows, [fit.moments.split for fit in models[0]])
    judge, predictors = Judge(design, held), Predictors([*chain(*models)])
    splits, scored = list(zip(zip(*models, strict=True), held, strict=True)), []
    for fits, parts in splits:
        plain = [(fit.beta.T, predictors.discriminants(fit)) for fit in fits]
        scored.append(_score(predictors, fits, parts, plain))
    measured = judge.measure_all(scored)
    if not final or design.target.kind.is_least_squares:
        return measured
    scored, identity = [], np.eye(len(design.target.kind.levels))
    for fits, parts in splits:
        finals = predictors.finals(fits, [each.scales[0] for each in measured])
        scored.append(
            _score(predictors, fits, parts, [(s, Linear(identity, c)) for s, c in finals])
        )
    pairs = zip(measured, judge.measure_all(scored, np.ones(2)), strict=True)
    return [last._replace(scales=first.scales + last.scales) for first, last in pairs]


def held_rows(rows: Rows, splits: Sequence[Split]) -> list[list[slice]]:
    """By split: the rows that it has not learnt from."""
    held = [list(compress(rows.slices, ~split.train | split.held)) for split in splits]
    count = sum(part.stop - part.start for parts in held for part in parts)
    stride = math.ceil(count * rows.classes / _MAX_CELLS) or 1
    return [
        [slice(part.start + number % stride, part.stop, stride) for part in parts]
        for number, parts in enumerate(held)
    ]


def _score(
    predictors: Predictors,
    fits: Sequence[Fit],
    held: Sequence[slice],
    models: Sequence[tuple[Floats, Linear]],
) -> list[Scored]:
    """Predicts the held-out rows in one product. Each model has coefficients for its fit."""
    moments, used = fits[0].moments, predictors.used
    flat = np.concatenate([predictors.padded(f, m[0]) for f, m in zip(fits, models, strict=True)])
    products = np.concatenate([flat @ predictors.values[:, part] for part in held], axis=1)
    products -= flat @ moments.means[used, None].astype(np.float32)
    return [Scored(own, m[1]) for own, m in zip(np.split(products, len(fits)), models, strict=True)]


class Judge:
    """In time, earlier rows set the scales, so that the later ones have no say in the model."""

    def __init__(self, design: Design, held: Sequence[Sequence[slice]]) -> None:
        rows, target, at = design.rows, design.target, np.r_[*chain(*held)]
        is_later = rows.is_later[rows.fold[at]]
        self._is_apart = bool(is_later.any() and not is_later.all())
        self._fitting = np.flatnonzero(~is_later) if self._is_apart else slice(None)
        self._testing = np.flatnonzero(is_later) if self._is_apart else slice(None)
        self._kinds = []
        for kind in filter(None, [target.kind, target.robust]):
            fitting, testing = (_on(kind, rows, at[own]) for own in (self._fitting, self._testing))
            null = testing.errors(np.zeros_like(testing.base)).astype(float)
            self._kinds.append((fitting, testing, null))
        tested = at[self._testing]
        self._clusterings = [tested if rows.groups is None else rows.groups[tested]]
        if rows.times is not None:
            self._clusterings.append(periods(rows.times[tested], _BLOCKS))

    def measure_all(
        self, scored: Sequence[Sequence[Scored]], start: Floats | None = None
    ) -> list[Measured]:
        """`scored` is by split and model. Calibration begins at `start`, or where it last ended."""
        measured = [NOTHING]
        for own in zip(*scored, strict=True):
            measured.append(self._measure(own, measured[-1].scales[0] if start is None else start))
        return measured[1:]

    def _measure(self, scored: Sequence[Scored], start: Floats) -> Measured:
        if not any(each.scores.any() for each in scored):
            return NOTHING
        count = sum(each.scores.shape[1] for each in scored)
        parts, end = np.empty((2, len(scored[0].linear.constants), count), np.float32), 0
        for scores, (slopes, constants) in scored:
            own = slice(end, end := end + scores.shape[1])
            parts[0, :, own] = np.dot(slopes.astype(np.float32), scores)
            parts[1, :, own] = constants[:, None]
        plain, *robust = (self._judged(parts, start, *each) for each in self._kinds)
        return (
            plain._replace(robust_d2=robust[0].d2, robust_error=robust[0].robust_error)
            if robust
            else plain
        )

    def _judged(
        self, parts: Floats, start: Floats, fitting: Kind, testing: Kind, null: Floats
    ) -> Measured:
        if not (scales := fitting.calibrate(parts[..., self._fitting], start))[0]:
            return NOTHING
        scores = np.tensordot(scales.astype(np.float32), parts[..., self._testing], 1)
        d2, margin, error = self._summed_up(testing, testing.errors(scores), null)
        return Measured(d2, margin, d2, error, (scales,), (testing, scores))

    def _summed_up(self, kind: Kind, loss: Floats, null: Floats) -> tuple[float, float, float]:
        """D2, half the width of its interval, and its standard error."""
        total, left = float(kind.weights @ null) or 1, float(kind.weights @ loss.astype(float))
        ratio = (left + (0 if self._is_apart else kind.by_chance(left))) / total
        influences = kind.weights * (loss - ratio * null)
        spreads = [np.square(np.bincount(each, influences)) for each in self._clusterings]
        spread = max(spreads, key=np.sum)
        pieces = max(int(np.count_nonzero(spread)), 2)
        # The training rows are a sample too: Nadeau and Bengio add test rows over training rows.
        variance = (1 + 1 / 4) * spread.sum() * pieces / (pieces - 1)
        # Satterthwaite's degrees of freedom.
        freedom = min(float(3 * spread.sum() ** 2 / (spread @ spread + 1e-300)), pieces - 1) or 1
        margin = student_quantile(freedom) * math.sqrt(variance + kind.least_spread**2)
        return 1 - ratio, margin / total, math.sqrt(variance) / total


def student_quantile(freedom: float) -> float:
    """For a 95% interval, by the start of its series. SciPy takes too long to import."""
    return 1.96 + 2.37 / freedom + 2.82 / freedom**2


def _on(kind: Kind, rows: Rows, at: Integers) -> Kind:
    """The weights add up to the number of plain rows that these are worth."""
    # A row that is held out several times is still one row.
    weights = rows.weights[at] / np.bincount(at)[at]
    return kind.on(at, weights * weights.sum() / (rows.weights[at] @ weights))
