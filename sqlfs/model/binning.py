"""Quantile bins of a sample's values, and the robust range of its linear terms."""

from itertools import chain
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.preparation.far_out import MAX_CODES, MIN_CODE_SHARE

COARSE = 4
"""Bins on each axis of a table over several inputs, to start with."""
FINE = 16
"""Bins of a table over one input. An input of up to twice as many values gets a bin for each."""
TAIL = 0.002
"""The share of the values at either end that may be errors, and is clipped."""
# A slope's input is clipped between so many median deviations from the median. The lower figure
# leaves a normal column whole; the upper keeps a code such as 99999 from flattening the rest.
_REACH = 6, 100
# Even in a lognormal tail, a value is seldom so many times as far out as the one before it.
_GAP = 5


class Bins(NamedTuple):
    """Bin 0 holds the missing values. Bin i holds those above cut i - 1, up to cut i."""

    input: int
    cuts: Floats
    codes: Integers
    """Each row's bin."""
    is_exact: bool = False
    """Whether the bins are categories, so that a value that is no cut belongs in none."""
    minus: tuple[int, float] | None = None
    """Another input, and the multiple of it that is subtracted before the cuts apply."""
    special: tuple[float, ...] = ()
    """Codes, which have a bin each and no place in the order."""

    @property
    def inputs(self) -> tuple[int, ...]:
        return (self.input, self.minus[0]) if self.minus else (self.input,)

    @property
    def levels(self) -> int:
        return len(self.cuts) + 2

    @property
    def ordinary(self) -> Integers:
        """The bins of neither missing values nor codes."""
        return 1 + np.delete(np.arange(self.levels - 1), np.searchsorted(self.cuts, self.special))


def quantile_cuts(values: Floats, counts: Floats, bins: int) -> Floats:
    """The values at which bins end. A frequent value or a special code gets a bin of its own."""
    if len(values) <= bins:
        return values[:-1]
    # Cuts go 75% by rows and 25% by distinct values, so one frequent value cannot take most bins.
    shares = counts / counts.sum()
    upto = np.cumsum(3 * shares + 1 / len(values)) / 4
    steps = np.arange(1, bins) / bins
    if bins >= FINE:
        steps = np.r_[steps, steps[0] / 4, 1 - steps[0] / 4]
    edges = np.r_[0, upto]
    ends = np.searchsorted((edges[1:] + edges[:-1]) / 2, steps) - 1
    if bins > COARSE:
        first = np.argsort(-shares, kind="stable")[: bins // 2 - 1]
        frequent = first[shares[first] > max(1 / (2 * FINE), 3 * np.median(shares))]
        alone = np.r_[frequent, _special_codes(values, shares)].astype(np.intp)
        ends = np.r_[ends, alone, alone - 1]
    return np.asarray(values[np.unique(ends.clip(0, len(values) - 2))])


def _special_codes(values: Floats, shares: Floats) -> list[int]:
    """The places of the few outermost values, if they stand apart by their sign or by a gap."""
    codes, places = list[int](), list(range(len(values)))
    for side in (places, places[::-1]):
        for count in range(1, min(MAX_CODES + 1, len(values) - MAX_CODES)):
            outer, inner, far = values[[side[count - 1], side[count], side[-1 - MAX_CODES]]]
            is_apart = (
                outer < 0 <= inner or abs(inner / 2 - outer / 2) > abs(far / 2 - inner / 2) / 8
            )
            if is_apart and shares[side[:count]].min() >= MIN_CODE_SHARE:
                codes += side[:count]
    return codes


def linear_range(values: Floats) -> tuple[Floats, Floats]:
    """By column, where to clip it. A column without a value gets 0 for both."""
    ordered = np.sort(values, axis=1)
    count = values.shape[1] - np.isnan(ordered).sum(1)

    def at(positions: Floats | Integers) -> Floats:
        places = np.clip(positions, 0, np.maximum(count - 1, 0)).astype(np.intp)
        return np.nan_to_num(ordered[np.arange(len(ordered)), places])

    median = at(count // 2)
    below, above = (ordered < median[:, None]).sum(1), (ordered > median[:, None]).sum(1)
    # Rows that equal the median are left out of the deviation, which they could make 0.
    deviation = np.maximum(median - at(below // 2), at(count - 1 - above // 2) - median)
    tail = np.maximum(count * TAIL, 1)
    least, most = (reach * deviation for reach in _REACH)
    low = median - np.clip(median - at(tail), least, most)
    high = median + np.clip(at(count - 1 - tail) - median, least, most)
    return np.maximum(low, at(0 * count)), np.minimum(high, at(count))


def tame_range(distinct: Floats) -> tuple[float, float]:
    """Where to clip some sorted different values so that only isolated wild ones change.

    Those are a few that lie several times as far from the median as all the others do.
    """
    median, few = distinct[len(distinct) // 2], max(MAX_CODES, int(TAIL * len(distinct)))
    distances = np.sort(abs(distinct - median))
    outer = distances[max(len(distinct) - few - 1, len(distinct) // 2 + MAX_CODES) :]
    gaps = np.flatnonzero(outer[1:] > _GAP * outer[:-1])
    reach = _GAP * outer[gaps[0]] if len(gaps) else np.inf
    return float(max(median - reach, distinct[0])), float(min(median + reach, distinct[-1]))


def round_between(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but not including, `high`."""
    rounded = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 18))
    whole = [low] if low.is_integer() and high - low <= 1 else []
    return next((each for each in chain(whole, [0.0], rounded) if low <= each < high), low)
