"""SQL for the functions that engines spell differently."""

from collections.abc import Iterable
from typing import NamedTuple


class Functions(NamedTuple):
    item_of_list: str
    month_of_seconds: str

    def lookup(self, integers: Iterable[int], index: str) -> str:
        """Counts from 0. The list is one string, which parses far faster than many literals."""
        return self.item_of_list.format(",".join(map(str, integers)), index)

    def month(self, seconds: str) -> str:
        """From 1 to 12, in UTC."""
        return self.month_of_seconds.format(f"cast(floor({seconds}) as bigint)")
