"""The corrected resampled t interval, the 5x2 tests and McNemar's test."""

import math
from collections.abc import Sequence

import numpy as np

from sqlfs.arrays import Mask


def interval(
    figures: Sequence[float], test_ratio: float, level: float = 0.95
) -> tuple[float | None, float | None]:
    """The interval of a mean over folds, given the ratio of test rows to training rows.

    Folds share rows, so the variance is widened by Nadeau and Bengio's correction.
    """
    from scipy.special import stdtrit

    if len(figures) < 2:
        return None, None
    error = math.sqrt((1 / len(figures) + test_ratio) * np.var(figures, ddof=1))
    margin = float(stdtrit(len(figures) - 1, (1 + level) / 2)) * error
    mean = float(np.mean(figures))
    return mean - margin, mean + margin


def five_by_two_tests(differences: Sequence[float]) -> tuple[float, float]:
    """The p-values of Dietterich's t and Alpaydin's F, from five pairs of differences."""
    from scipy.special import fdtrc, stdtr

    pairs = np.reshape(differences, (5, 2))
    variances = (pairs[:, 0] - pairs[:, 1]) ** 2 / 2
    if not variances.any():
        return float(pairs[0, 0] == 0), float(not pairs.any())
    t = pairs[0, 0] / math.sqrt(variances.mean())
    f = (pairs**2).sum() / (2 * variances.sum())
    return float(2 * stdtr(5, -abs(t))), float(fdtrc(10, 5, f))


def mcnemar_test(first: Mask, second: Mask) -> float:
    """The exact two-sided p-value, from which rows each of two classifiers got right."""
    from scipy.special import bdtr

    wins, losses = int((first & ~second).sum()), int((second & ~first).sum())
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
