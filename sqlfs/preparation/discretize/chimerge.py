"""Kerber's ChiMerge. SQL counts the cells; each merge depends on the last, so Python merges."""

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.preparation.discretize.cells import Cells, Cuts

_LEVEL = 0.95


def chimerge_cuts(cells: Cells) -> Cuts:
    from scipy.special import chdtri

    threshold = float(chdtri(cells.classes - 1, 1 - _LEVEL))
    gaps = [
        (feature, float(values[start - 1]), float(values[start]))
        for feature, (values, counts) in cells.fetch()
        for start in _merge(counts.T, threshold)[1:]
    ]
    return cells.cuts(cells.features, gaps)


def _merge(counts: Floats, threshold: float) -> list[int]:
    """Merges the most alike neighbours, leftmost first. Returns where each interval starts."""
    starts = list(range(len(counts)))
    intervals = list(counts)
    differences = _chi_square(counts[:-1], counts[1:]).tolist()
    while differences and (least := min(differences)) < threshold:
        index = differences.index(least)
        intervals[index] = intervals[index] + intervals.pop(index + 1)
        del starts[index + 1], differences[index]
        first = max(index - 1, 0)
        around = np.array(intervals[first : index + 2])
        differences[first : index + 1] = _chi_square(around[:-1], around[1:]).tolist()
    return starts


def _chi_square(left: Floats, right: Floats) -> Floats:
    left_rows, right_rows = left.sum(axis=1, keepdims=True), right.sum(axis=1, keepdims=True)
    terms = (left * right_rows - right * left_rows) ** 2 / np.maximum(left + right, 1)
    # Rounded so that equal statistics tie, whatever the order of their terms.
    return np.round((terms / (left_rows * right_rows)).sum(axis=1), 9)  # type: ignore[no-any-return]
