"""Pieces of SQL that the sums over all rows share."""

from collections.abc import Sequence

from sqlfs.arrays import Floats
from sqlfs.engines.templates import bisect_case, comma_list, double

SETS_PER_SCAN = 15
"""Grouping sets in one statement. Each has a hash table in memory."""


def clipped(value: str, low: float, high: float) -> str:
    """NULL stays NULL, as it would not in `least`."""
    ends = f"when {value} < {double(low)} then {double(low)} when {value} > {double(high)}"
    return f"case {ends} then {double(high)} else {value} end"


def of_period(values: Floats) -> str:
    """Picks the value of a row's period."""
    return bisect_case("period", [*map(str, range(len(values) - 1))], [*map(double, values)])


def grouping_sets(bundles: Sequence[Sequence[str]], shared: Sequence[str]) -> dict[str, str]:
    """`sets`, one for each bundle of keys with the shared columns; `which` of them a row is in; and
    all the `keys`."""
    whens = " ".join(f"when grouping({own[0]}) = 0 then {at}" for at, own in enumerate(bundles))
    sets = comma_list(f"({comma_list([*own, *shared])})" for own in bundles)
    return {
        "sets": sets,
        "which": f"case {whens} end",
        "keys": comma_list(map(comma_list, bundles)),
    }
