"""Measures of held-out predictions: D2, log loss, AUC, accuracy and the absolute error."""

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.validation.examples import Examples


def loss(rows: Examples, estimates: Floats) -> float:
    """Mean log loss of class shares, or error of numbers. One row of estimates serves for all."""
    estimates = np.broadcast_to(estimates, (len(rows), estimates.shape[-1]))
    if not rows.n_classes:
        return rows.error(estimates[:, 0])
    right = estimates[np.arange(len(rows)), rows.labels].clip(np.finfo(float).tiny)
    return float(np.average(-np.log(right), weights=rows.weights))


def measure(
    rows: Examples, estimates: Floats, guesses: Integers, floor: Floats
) -> dict[str, float | None]:
    """The fields of a `Fold`."""
    own, of_floor = loss(rows, estimates), loss(rows, floor)
    d2 = 1 - own / of_floor if of_floor > 0 else 0.0
    if not rows.n_classes:
        return {"d2": d2, "accuracy": None, **rows.figures(estimates[:, 0])}
    sizes = np.bincount(rows.labels, rows.weights)
    hits = np.bincount(rows.labels, rows.weights * (guesses == rows.labels))
    present = np.flatnonzero(sizes).tolist()
    areas = [_auc(rows, estimates[:, label], label) for label in present if len(present) > 1]
    return {
        "d2": d2,
        "log_loss": own,
        "auc": float(np.mean(areas)) if areas else None,
        "balanced_accuracy": float(np.mean(hits[present] / sizes[present])),
        "accuracy": float(hits.sum() / sizes.sum()),
    }


def _auc(rows: Examples, scores: Floats, label: int) -> float:
    """Mann and Whitney's U of one class against the rest. Only that class is sorted, for speed."""
    own = rows.targets == label
    order = np.argsort(scores[own])
    ranked, below = scores[own][order], np.r_[0, rows.weights[own][order].cumsum()]
    beaten = sum(below[ranked.searchsorted(scores[~own], side)] for side in ("left", "right"))
    return float(1 - np.average(beaten, weights=rows.weights[~own]) / (2 * below[-1]))
