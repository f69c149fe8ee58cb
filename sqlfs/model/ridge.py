"""The held-out D2 of a ridge regression on all columns, which no selection has had a say in."""

from collections.abc import Sequence

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask, sum_by
from sqlfs.model.design import Design, Moments
from sqlfs.model.fit import Fit
from sqlfs.model.held_out import Judge, Measured, Scored, held_rows, measure

# Penalties for each input. The best is about the ratio of noise to signal, here for a D2 of 90%,
# 50% and 10%.
_PENALTIES = np.array([1 / 9, 1, 9])
# Conjugate gradients converge in about so many steps under such penalties.
_STEPS = 15


def ridge_on_all(splits: Sequence[Moments], is_open: Mask, slopes: int) -> list[Measured]:
    """For each penalty, on the open inputs. The design begins with so many inputs' slopes."""
    if not splits or not is_open.any():
        return []
    design, penalties = splits[0].design, _PENALTIES * is_open.sum()
    if slopes == len(is_open):
        at = np.flatnonzero(is_open)
        models = [[Fit.solved(own, at, np.full(len(at), p)) for own in splits] for p in penalties]
        return measure(design, models)
    inputs = design.rows.linear if is_open.all() else design.rows.linear[is_open]
    if design.rows.by_time:
        inputs = design.rows.centred(inputs, design.target.weights)
    held = held_rows(design.rows, [each.split for each in splits])
    trains = np.array([each.split.train[design.rows.fold] for each in splits])
    scored = [
        [_scored(design, own, train, np.r_[*parts]) for own in by_penalty]
        for by_penalty, train, parts in zip(
            _solve(design, inputs, trains, penalties), trains, held, strict=True
        )
    ]
    return Judge(design, held).measure_all(scored)


def _solve(design: Design, inputs: Floats, trains: Mask, penalties: Floats) -> Floats:
    """Predictions by split, penalty, dimension and row, for more inputs than a Gram matrix holds.

    Conjugate gradients solve for a coefficient of each training row, all systems at once.
    """
    weights = (trains * design.target.weights).astype(np.float32)[:, None, None]
    shares, roots = weights / weights.sum(-1, keepdims=True), np.sqrt(weights)
    penalty = penalties.astype(np.float32)[:, None, None]

    def centred(values: Floats) -> Floats:
        return np.asarray(values - _dot(values, shares))

    def predict(duals: Floats) -> Floats:
        flat = (duals * roots).reshape(-1, duals.shape[-1])
        return centred((flat @ inputs.T @ inputs).reshape(duals.shape))

    left = centred(design.target.values.astype(np.float32)) * roots * np.ones_like(penalty)
    direction, predicted, size = left.copy(), np.zeros_like(left), _dot(left, left)
    for _ in range(_STEPS):
        moved = predict(direction)
        curved = moved * roots + penalty * direction
        step = size / (_dot(direction, curved) + 1e-30)
        predicted += step * moved
        left -= step * curved
        before, size = size, _dot(left, left)
        direction = left + size / (before + 1e-30) * direction
    return predicted


def _dot(one: Floats, other: Floats) -> Floats:
    return np.asarray((one * other).sum(-1, keepdims=True))


def _scored(design: Design, scores: Floats, train: Mask, held: Integers) -> Scored:
    rows, weights = design.rows, design.target.weights * train

    def sums() -> Floats:
        return np.array([sum_by(rows.labels, x * weights, rows.classes) for x in (1, *scores)]).T

    scatter = (scores * weights) @ design.target.values.T
    return Scored(scores[:, held], design.target.kind.discriminants(sums, scatter))
