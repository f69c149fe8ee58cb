"""SQL for the functions that engines spell differently. Lists are indexed from 0."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlfs.engines.templates import comma_list


@dataclass(frozen=True)
class Functions:
    _list: str
    _constant_list: str
    _item: str
    _unnest: str
    _unnest_indexed: str
    _text_hash: str
    _month: str

    def list_of(self, values: Iterable[str], sql_type: str) -> str:
        return self._list.format(comma_list(values) or f"cast(null as {sql_type})")

    def item(self, items: str, index: object) -> str:
        return self._item.format(items, index)

    def constant_list(self, integers: Iterable[int]) -> str:
        """As one string, which parses far faster than a literal for each."""
        return self._constant_list.format(",".join(map(str, integers)))

    def lookup(self, integers: Iterable[int], index: str) -> str:
        return self.item(self.constant_list(integers), index)

    def unnest(self, items: str) -> str:
        return self._unnest.format(items)

    def unnest_indexed(self, items: str) -> str:
        """Two columns, `position` and `value`."""
        return self._unnest_indexed.format(items)

    def text_hash(self, text: str) -> str:
        """A non-negative BIGINT that is the same on every engine."""
        return self._text_hash.format(text)

    def month(self, seconds: str) -> str:
        """From 1 to 12, in UTC."""
        return self._month.format(f"cast(floor({seconds}) as bigint)")


FUNCTIONS = {
    "duckdb": Functions(
        "[{}]",
        "cast('[{}]' as bigint[])",
        "({})[{} + 1]",
        "unnest({})",
        "generate_subscripts({0}, 1) - 1 as position, unnest({0}) as value",
        "cast('0x' || substr(md5({}), 1, 15) as bigint)",
        "month(make_timestamp({} * 1000000))",
    ),
    "spark": Functions(
        # After the bare word, Spark reads >> as the end of a type.
        "`array`({})",
        "cast(split('{}', ',') as array<bigint>)",
        "({})[cast({} as integer)]",
        "explode({})",
        "posexplode({}) as (position, value)",
        "cast(conv(substr(md5({}), 1, 15), 16, 10) as bigint)",
        "month(timestamp_seconds({}))",
    ),
}
