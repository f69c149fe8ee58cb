"""The bins of a number on a scorecard: round cuts, and each special code apart."""

import re

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.binning import FINE, quantile_cuts, round_between
from sqlfs.preparation.far_out import MAX_CODES, MIN_CODE_SHARE

# As surveys and credit bureaus write them: 97, 99, 9998.
_NINES = re.compile(r"-?9+[6-9]")
# Any other code lies so many times as far from the ordinary values as those spread.
_FAR = 10


def sure_codes(values: Floats, counts: Floats) -> Floats:
    """Outermost values that repeat, stand apart and look like codes.

    A code is exempt from being monotone, so a mere gap, which earns a bin, is not enough here.
    """
    is_code, places = np.zeros(len(values), bool), np.arange(len(values))
    is_common = counts >= max(MIN_CODE_SHARE * counts.sum(), 2)
    # The high codes first, so that they are no part of the spread for the low ones.
    for side in (places[::-1], places):
        side = side[~is_code[side]]
        for count in range(1, min(MAX_CODES + 1, len(side) - 1)):
            outer, inner, further, far = values[side[[count - 1, count, count + 1, -1]]]
            gap, is_negative = abs(inner - outer), outer < 0 <= inner
            is_odd = is_negative or _NINES.fullmatch(f"{outer:.15g}")
            # A scale such as 1, 2, 5 has uneven steps too, but none is thrice the last.
            is_apart = is_odd and gap > 3 * abs(further - inner)
            is_far = count + MAX_CODES < len(side) and outer and gap > _FAR * abs(far - inner)
            is_minus_one = is_negative and count == 1 and outer == -1 and far > 1
            if (is_apart or is_far or is_minus_one) and is_common[side[:count]].all():
                is_code[side[:count]] = True
    return values[is_code]


def card_cuts(values: Floats, counts: Floats, codes: Floats) -> Floats:
    """The values at which bins end. Each is the last before a round number near a quantile."""
    is_ordinary = ~np.isin(values, codes)
    ordinary, ends = values[is_ordinary], values[is_ordinary][:-1]
    if len(ordinary) > 2 * FINE:
        at = np.searchsorted(ordinary, quantile_cuts(ordinary, counts[is_ordinary], FINE))
        # A cut moves by up to a third of the narrower bin, so a frequent value keeps its own.
        widths = np.diff(np.r_[-1, at, len(ordinary) - 1])
        reach = np.minimum(widths[:-1], widths[1:]) // 3
        rounded = map(
            round_between, ordinary[at - reach].tolist(), ordinary[at + 1 + reach].tolist()
        )
        ends = ordinary[np.searchsorted(ordinary, [*rounded], "right") - 1]
    return np.setdiff1d(np.r_[ends, codes, ordinary[-1:]], values[-1:])
