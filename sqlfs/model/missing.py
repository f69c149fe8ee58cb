"""Columns that tell only by being missing."""

import numpy as np

from sqlfs.model.binning import FINE
from sqlfs.model.fit import Fit
from sqlfs.model.learning import cross_fit
from sqlfs.model.rows import Rows

# A share so small that it does not change what is said.
_NEXT_TO_NONE = 0.05


def tells_by_being_missing(rest: Fit, index: int, gain: float) -> bool:
    """Whether being missing gives most of an input's gain over the rest, and its values nothing."""
    rows, target = rest.moments.design.rows, rest.moments.design.target
    is_missing, left = rows.is_missing(index), target.values - rest.fitted()
    present = target.weights * ~is_missing
    if not 0 < present.sum() < target.weights.sum():
        return False
    mean = left @ present / present.sum()
    by_missing = mean @ mean * present.sum() / (1 - present.sum() / target.weights.sum())
    weighted = np.r_[present[None], (left - mean[:, None]) * present]
    by_values = cross_fit(rows, [rows.bins(index, FINE)], weighted).gain
    return bool(by_missing > gain / 2 and by_values < _NEXT_TO_NONE * by_missing)


def missing_alike(rows: Rows, index: int) -> list[int]:
    """The inputs that are missing in nearly the same rows as this one."""
    is_missing = rows.is_missing(index)
    most = _NEXT_TO_NONE * min(is_missing.sum(), (~is_missing).sum())
    return [
        at for at in range(len(rows.values)) if (rows.is_missing(at) != is_missing).sum() <= most
    ]
