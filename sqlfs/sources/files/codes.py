"""Finds codes among numbers, whose zeros carry meaning: 01067 is no 1067, and 1.10 no 1.1."""

import re
from collections.abc import Mapping

_NAME = re.compile(r"(?i)\b((zip|post|bar)?code|zip|postal|plz|fips|(tele)?phone|id|sku|isbn)\b")
_PADDED = re.compile(r"0+(\d+)|(\d+[.,]\d*[1-9])0+")
_MIN_ROWS = 10  # A rarer spelling may be a slip, and its absence chance.


def is_named_as_code(name: str) -> bool:
    return bool(_NAME.search(re.sub(r"[_\d]|(?<=[a-z])(?=[A-Z])", " ", name)))


def find_twins(counts: Mapping[str, int]) -> list[tuple[str, str]]:
    """The cells that are common both without and with added zeros."""
    pairs = ((found[1] or found[2], cell) for cell in counts if (found := _PADDED.fullmatch(cell)))
    return sorted(pair for pair in pairs if min(counts.get(c, 0) for c in pair) >= _MIN_ROWS)


def is_habit(short: str, long: str, counts: Mapping[str, int]) -> bool:
    """Whether other numbers get the same zeros: who writes 1.10 for 1.1 writes 1.20 for 1.2."""

    def padded(cell: str) -> str:
        if long.isdigit():
            return cell.zfill(len(long))
        mark = long.strip("0123456789")
        whole, _, fraction = cell.partition(mark)
        return whole + mark + fraction.ljust(len(long.partition(mark)[2]), "0")

    others = [c for c in counts if c[:1].isdigit() and padded(c) not in (c, long)]
    seen = sum(counts[cell] for cell in others if padded(cell) in counts)
    unseen = sum(counts[cell] for cell in others) - seen
    return unseen * counts[long] / counts[short] < _MIN_ROWS or seen >= unseen
