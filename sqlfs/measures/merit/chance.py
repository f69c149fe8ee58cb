"""The merit beyond chance, and how large chance alone can make it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqlfs.measures.merit.neighbours import Sums
from sqlfs.measures.merit.points import TEAMS

LEVEL = 0.01
"""Nominal: the test is approximate, and errs on about twice this share of small noise tables."""

# The sums are rounded, so a smaller score may be no more than that.
_LEAST_THRESHOLD = 1e-6
_CARRIED_ALONG = 0.5
"""The part of the median column's growth in distance that noise is expected to share."""


@dataclass(frozen=True)
class Scores:
    score: NDArray[np.float64]
    standard_error: NDArray[np.float64]
    threshold: NDArray[np.float64]


def score_beyond_chance(sums: Sums, class_counts: Sequence[int]) -> Scores:
    """Each column's mean distance to the neighbours, less that with the classes shuffled.

    Unlike in the merit, all pairs count alike: under 1 / D^2, a few near-duplicates decide.
    """
    # SciPy is slow to import, and only this needs it.
    from scipy.special import stdtrit

    totals = sums[:, :1, :, -1:].sum(axis=2, keepdims=True)
    parts, pairs = np.split(sums / np.where(totals > 0, totals, 1), [-1], axis=3)
    means = parts[:, :1].sum(axis=2, keepdims=True)
    shuffled = means[1:].mean(axis=0).ravel()
    score = means[0].ravel() - shuffled

    # How far each team moves a mean from where the teams together put it. A row does so as a
    # seeker and, most of all in a rare class, as a neighbour; the two variances add up.
    moves = parts - means * pairs
    teams = max(int(parts.any(axis=(0, 1, 3)).sum()), 2)
    moves *= np.sqrt(teams / (teams - 1))
    error = np.sqrt(np.square(moves[0] - moves[1:].mean(axis=0)).sum(axis=(0, 1)))

    # A real effect that differs from row to row adds to the error, but not to what chance can do.
    shuffles = len(sums) - 1
    by_chance = error
    if shuffles > 1:
        by_chance = np.sqrt(moves[1:].var(axis=0, ddof=1).sum(axis=(0, 1)) * (1 + 1 / shuffles))
    # With few rows to be neighbours, one odd row can sway a score more than any shuffle showed.
    minority = sum(class_counts) - max(class_counts)
    if minority < TEAMS:
        by_chance = np.maximum(by_chance, error)
    critical = stdtrit(max(min(teams, minority) - 1, 1), 1 - LEVEL / len(score))
    # Where the classes lie far apart, neighbours are a little farther off in every column.
    growth = max(float(np.median(score / np.maximum(means[0].ravel(), _LEAST_THRESHOLD))), 0)
    threshold = critical * by_chance + _CARRIED_ALONG * growth * shuffled
    return Scores(score, error, np.maximum(threshold, _LEAST_THRESHOLD))
