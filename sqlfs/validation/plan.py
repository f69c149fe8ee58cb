"""What a validation is to compare, checked before any file is opened."""

from dataclasses import dataclass
from typing import Any

from sqlfs.errors import OptionError, named
from sqlfs.options import METHODS, ColumnOptions, CountOptions, MeritOptions, SearchOptions

GIVEN = "given"


@dataclass(frozen=True)
class Plan:
    method: str
    features: tuple[str, ...] | None
    tops: tuple[int, ...]
    group: str | None
    order_by: str | None
    classifier: Any
    max_rows: int
    columns: ColumnOptions
    counting: CountOptions
    search: SearchOptions
    merit: MeritOptions

    def __post_init__(self) -> None:
        seed = self.search.seed
        searches = (self.counting, self.search) != (
            CountOptions(),
            SearchOptions(self.search.method, seed=seed),
        )
        ranks = bool(self.tops) or self.merit != MeritOptions(seed=seed)
        for is_set, options, methods in [
            (self.features is not None, named("feature"), [GIVEN]),
            (bool(self.columns.keep), named("keep"), [*METHODS, "merit"]),
            (ranks, f"{named('top')}, {named('raw')} or {named('sample')}", ["merit"]),
            (searches, f"An option of `select`, such as {named('discretize')},", METHODS),
        ]:
            if is_set and self.method not in methods:
                other = named("feature") if self.method == GIVEN else named("method", self.method)
                raise OptionError(f"{options} contradicts {other}. Drop one.")
        if self.group is not None and self.order_by is not None:
            raise OptionError(
                f"{named('group')} and {named('order_by')} are two ways to split the rows. "
                "Drop one."
            )
