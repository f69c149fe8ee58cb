"""The score beyond chance: a permutation test, with standard errors by batch means."""

from collections.abc import Sequence

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.measures.merit.points import BATCHES

LEVEL = 0.01
"""The test is approximate: it picks a column in about 2% of small tables of pure noise."""

# The sums are rounded, so a smaller score may be no more than that.
_MIN_THRESHOLD = 1e-6
_SHARED_GROWTH = 0.5
"""The part of the median column's growth in distance that noise is expected to share."""


def score_beyond_chance(sums: Floats, class_counts: Sequence[int]) -> tuple[Floats, ...]:
    """Each column's score, its standard error, and the threshold above which it is beyond chance.

    The score is the mean distance to the neighbours, less that with the classes permuted.
    Unlike in the merit, all pairs count alike: under 1 / D^2, a few near-duplicates decide.
    """
    # SciPy is slow to import, and only this needs it.
    from scipy.special import stdtrit

    totals = sums[:, :1, :, -1:].sum(axis=2, keepdims=True)
    parts, pairs = np.split(sums / np.where(totals > 0, totals, 1), [-1], axis=3)
    means = parts[:, :1].sum(axis=2, keepdims=True)
    permuted = means[1:].mean(axis=0).ravel()
    score = means[0].ravel() - permuted

    # Each batch's deviation from the overall mean. A row affects the mean as a query row and,
    # above all in a rare class, as a neighbour. The variances of the two roles are added.
    deviations = parts - means * pairs
    batches = max(int(parts.any(axis=(0, 1, 3)).sum()), 2)
    deviations *= np.sqrt(batches / (batches - 1))
    error = np.sqrt(np.square(deviations[0] - deviations[1:].mean(axis=0)).sum(axis=(0, 1)))

    # A real effect widens the standard error, so the test takes its spread from the permutations.
    permutations = len(sums) - 1
    by_chance = error
    if permutations > 1:
        variance = deviations[1:].var(axis=0, ddof=1).sum(axis=(0, 1))
        by_chance = np.sqrt(variance * (1 + 1 / permutations))
    # With few rows to be neighbours, one odd row can sway a score more than any permutation showed.
    minority = sum(class_counts) - max(class_counts)
    if minority < BATCHES:
        by_chance = np.maximum(by_chance, error)
    critical = stdtrit(max(min(batches, minority) - 1, 1), 1 - LEVEL / len(score))
    # Where the classes lie far apart, neighbours are a little farther off in every column.
    growth = max(float(np.median(score / np.maximum(means[0].ravel(), _MIN_THRESHOLD))), 0)
    threshold = critical * by_chance + _SHARED_GROWTH * growth * permuted
    return score, error, np.maximum(threshold, _MIN_THRESHOLD)
