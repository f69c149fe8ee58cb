"""Compares two sets of counts over the same bins, allowing for chance."""

import math

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.drift import population_stability


def drift(before: Floats, now: Floats) -> float:
    """The population stability index, less its mean on like rows: a scaled chi-square's."""
    by_chance = (np.count_nonzero(before + now) - 1) * (1 / before.sum() + 1 / now.sum())
    return max(population_stability(before, now) - float(by_chance), 0.0)


def log_p_value(before: Floats, now: Floats) -> float:
    """Bounds that of Fisher's exact test from above, for any number of rows: the probability of
    these counts, times the number of counts that there could be."""
    pooled, fewer = before + now, min(before.sum(), now.sum())
    likelihood = sum(map(_log_choose, pooled, now)) - _log_choose(pooled.sum(), now.sum())
    return likelihood + _log_choose(fewer + np.count_nonzero(pooled) - 1, fewer)


def _log_choose(whole: float, part: float) -> float:
    return math.lgamma(whole + 1) - math.lgamma(part + 1) - math.lgamma(whole - part + 1)
