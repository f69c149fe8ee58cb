"""Deals a sample's rows into folds: at random, by group, or in the order of time."""

import numpy as np

from sqlfs.arrays import Floats, Integers

FOLDS = 10
"""The sample's folds. Also the fewest repeats of a search that give a frequency worth printing."""


def deal(clusters: Integers, target: Floats, parts: int, rng: np.random.Generator) -> Integers:
    """Each row's part. Clusters stay whole, and each part gets its share of every target."""
    _, first, cluster_of = np.unique(clusters, return_index=True, return_inverse=True)
    order = np.lexsort([rng.random(len(first)), target[first]])
    # Clusters are sorted by target, and each run of `parts` of them is dealt out at random.
    rounds = rng.random((-(-len(first) // parts), parts)).argsort()
    dealt = rounds.ravel()[: len(first)] if len(first) >= parts else np.arange(len(first))
    return np.asarray(dealt[np.argsort(order)][cluster_of])


def periods(times: Floats, parts: int) -> Integers:
    """Each row's part, the earliest first. Equal times share one, and no time is the earliest."""
    times = np.nan_to_num(times, nan=-np.inf)
    return np.asarray(np.searchsorted(np.sort(times), times) * parts // len(times))
