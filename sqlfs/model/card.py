"""Writes a number's points as the lookup of a scorecard: a line for each range and each code."""

from itertools import pairwise

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.binning import FINE, round_between
from sqlfs.model.rows import Rows
from sqlfs.results.model import Axis, Lookup, Points


def card_lookup(
    rows: Rows, index: int, name: tuple[str, str | None], points: Floats, level: float
) -> Lookup:
    """`points` are by bin of the sample. Monotone bins that differ by under `level` become one.

    A code's line holds just that value, so that those beyond it count as the nearest range.
    """
    bins, values = rows.bins(index, FINE), rows.distinct(index)[0]
    ordinary = bins.ordinary
    if index in rows.monotone:
        # With two classes the first has no points. Rounding errors must not turn the direction.
        own = points[ordinary, -1] * np.sign(points[ordinary[-1], -1] - points[ordinary[0], -1])
        ordinary = ordinary[np.r_[True, np.diff(np.maximum.accumulate(own)) > level]]
    below = bins.cuts[ordinary[1:] - 2]
    above = values[np.searchsorted(values, below) + 1]
    ranges = [*map(round_between, below.tolist(), above.tolist())]
    cuts = [*ranges, *bins.special]
    for before, code in pairwise([-np.inf, *bins.special]):
        # Nothing lies between 98 and 99.
        cuts += [np.nextafter(code, -np.inf).item()] * (code - before != 1)
    ends = np.r_[np.unique(cuts), np.inf]
    places = ordinary[np.searchsorted(ranges, ends)]
    is_code = np.isin(ends, bins.special)
    places[is_code] = 1 + np.searchsorted(bins.cuts, ends[is_code])
    listed: dict[tuple[int, ...], Points] = {
        (at,): tuple(own) for at, own in enumerate(points[np.r_[0, places]].tolist())
    }
    return Lookup((Axis(*name, tuple(ends[:-1].tolist())),), listed)
