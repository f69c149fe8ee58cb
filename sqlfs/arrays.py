"""The types of the arrays that the layers hand each other, and their one GROUP BY."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

STRIP = 16
"""Lines of a matrix that stay in the processor's cache through several operations."""


def sum_by(keys: Integers, values: Floats, count: int = 0) -> Floats:
    """The sum of the values for each key from 0, and for at least `count` keys."""
    return np.bincount(keys, values, count).astype(float, copy=False)


def largest_places(matrix: Floats, count: int) -> list[tuple[int, int]]:
    """The line and column of so many of the largest entries, the largest first."""
    flat = -matrix.ravel()
    best = np.sort(np.argpartition(flat, count)[:count]) if len(flat) > count else range(len(flat))
    return [divmod(int(at), matrix.shape[1]) for at in sorted(best, key=flat.item)]
