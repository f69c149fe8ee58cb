"""Nested dichotomies (Frank and Kramer): many classes as a binary tree of two-class problems.

A row takes part only in the nodes on the way to its class, and their log losses add up to its
own. So the work grows with the logarithm of the number of classes.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Dichotomies:
    node: NDArray[np.int64]
    """By class and step from the root; -1 past the class's leaf."""
    side: NDArray[np.int64]
    """Likewise: 0 or 1."""
    weights: NDArray[np.float64]
    """By node and side."""


def split_classes(weights: Sequence[float]) -> Dichotomies:
    """Halves runs of neighbouring classes by weight, since neighbours tend to be alike."""
    paths: list[list[tuple[int, int]]] = [[] for _ in weights]
    upto = np.concatenate([[0], np.cumsum(weights)])
    runs, sides = [(0, len(weights))], list[tuple[float, float]]()
    for start, end in runs:
        balance = np.abs(2 * upto[start + 1 : end] - upto[start] - upto[end])
        middle = start + 1 + int(balance.argmin())
        for label in range(start, end):
            paths[label].append((len(sides), int(label >= middle)))
        sides.append((upto[middle] - upto[start], upto[end] - upto[middle]))
        runs += [(low, high) for low, high in [(start, middle), (middle, end)] if high - low > 1]
    depth = max(map(len, paths))
    steps = np.array([path + [(-1, 0)] * (depth - len(path)) for path in paths])
    return Dichotomies(steps[..., 0], steps[..., 1], np.array(sides))
