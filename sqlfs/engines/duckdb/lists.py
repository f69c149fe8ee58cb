"""Looks values up in lists that a query spells out. Unlike a join, that keeps the rows' order."""

import json
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from sqlfs.engines.dialect import Dialect
from sqlfs.engines.templates import bisect_case, comma_list

# At this size a search takes about ten times as long as a join, too much to pay for the order.
MAX_LISTED = 5_000
# Scanning this many values costs about as much as one more CASE would.
_SCANNED = 64


def list_constant(items: Sequence[object], sql_type: str) -> str:
    """Numbers as one string to cast, which parses far faster than a literal for each."""
    return f"(cast('{json.dumps(items)}' as {sql_type}[]))"


def as_list(dialect: Dialect, array: NDArray[Any]) -> str:
    if array.dtype == object:
        return f"[{comma_list(map(dialect.literal, array))}]"
    return list_constant(array.tolist(), "double" if array.dtype.kind == "f" else "bigint")


def position(dialect: Dialect, value: str, keys: NDArray[Any]) -> str:
    """Of a value among sorted keys, from 1; NULL if it is none of them."""
    starts = range(0, len(keys), _SCANNED)
    scans = [
        f"list_position({as_list(dialect, keys[start : start + _SCANNED])}, {value}) + {start}"
        for start in starts
    ]
    bounds = keys[_SCANNED - 1 : -1 : _SCANNED].tolist()
    return bisect_case(value, [*map(dialect.constant, bounds)], scans)
