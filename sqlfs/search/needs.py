"""Which items each term of a design needs."""

from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask, sum_by
from sqlfs.model.design import Design
from sqlfs.search.market import Market


class Lacking(NamedTuple):
    """What the terms need besides some items."""

    items: tuple[int, ...]
    places: Integers
    """As in `Needs`, with 0 for those items too."""
    is_complete: Mask
    only: Integers
    """By term: the place of the one item that it lacks, or else 0."""


class Needs:
    """A wide table has far more items than terms, so the items with a term are numbered anew.

    That number is an item's *place*. Place 0 stands for none.
    """

    def __init__(self, design: Design, market: Market) -> None:
        items = design.items(market.item_of)
        self.item_at: Integers = np.union1d(-1, items)
        self.place_of = np.zeros(len(market.prices) + 1, np.intp)
        self.place_of[self.item_at] = np.arange(len(self.item_at))
        self.places: Integers = self.place_of[items]
        """A column for each term, filled up with 0."""
        self._last: Lacking | None = None

    def lacking(self, items: tuple[int, ...]) -> Lacking:
        if self._last is None or self._last.items != items:
            absent = np.arange(len(self.item_at))
            absent[self.place_of.take(items)] = 0
            places = absent.take(self.places)
            last = places.max(0)
            self._last = Lacking(items, places, last == 0, last * (places.sum(0) == last))
        return self._last

    def terms_of(self, item: int) -> Mask:
        return np.asarray((self.item_at[self.places] == item).any(0))

    def items_of(self, terms: Mask) -> list[int]:
        """With repeats, and -1 for none."""
        return list(self.item_at.take(self.places.compress(terms, 1)).ravel().tolist())

    def totals(self, by_term: Floats, items: list[int]) -> Floats:
        """For each item, the sum over its terms."""
        sums = sum_by(self.places.ravel(), np.tile(by_term, len(self.places)), len(self.item_at))
        sums[0] = 0
        return sums.take(self.place_of.take(items))
