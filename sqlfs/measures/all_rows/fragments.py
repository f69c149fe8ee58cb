"""Pieces of SQL that the sums over all rows share."""

from collections.abc import Sequence

from sqlfs.arrays import Floats
from sqlfs.engines.templates import bisect_case, comma_list, double

SETS_PER_SCAN = 16
"""Columns that one statement groups by. Each has a hash table in memory."""


def clipped(value: str, low: float, high: float) -> str:
    """NULL stays NULL, as it would not in `least`."""
    ends = f"when {value} < {double(low)} then {double(low)} when {value} > {double(high)}"
    return f"case {ends} then {double(high)} else {value} end"


def of_period(values: Floats) -> str:
    """Picks the value of a row's period."""
    return bisect_case("period", [*map(str, range(len(values) - 1))], [*map(double, values)])


def grouping_sets(keys: Sequence[str], shared: Sequence[str] = ()) -> dict[str, str]:
    """`sets`, one for each key with the shared columns; `which` of them a row is in; the `keys`."""
    whens = " ".join(f"when grouping({key}) = 0 then {at}" for at, key in enumerate(keys))
    sets = comma_list(f"({comma_list([key, *shared])})" for key in keys)
    return {"sets": sets, "which": f"case {whens} end", "keys": comma_list(keys)}
