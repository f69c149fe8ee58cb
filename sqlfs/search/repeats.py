"""Cross-validates the whole search: it is repeated without some rows, which then judge it."""

import math
from bisect import bisect
from collections import Counter
from collections.abc import Collection, Sequence

from sqlfs.arrays import Mask
from sqlfs.model.design import Moments
from sqlfs.model.fit import Fit
from sqlfs.model.held_out import Measured, measure
from sqlfs.model.refit import refit
from sqlfs.preparation.sample.folds import FOLDS
from sqlfs.search.forward import MAX_ITEMS, SHORTLIST, Forward
from sqlfs.search.market import Market, State

MEASURING = FOLDS // 2
"""The first splits hold every row out once. The others only add to the frequencies."""


# With few columns, any is taken now and then, so one that is not beyond chance must be
# taken by a clear majority.
_MAJORITY = 0.6


def favourites(searches: Sequence[Forward]) -> list[int]:
    """The items by how early, and how often, the searches took them."""
    votes: dict[int, float] = {}
    for search in searches:
        for size in range(1, MAX_ITEMS + 1):
            for item in search.path.within(size).items:
                votes[item] = votes.get(item, 0) + 1 / size
    return sorted(votes, key=lambda item: -votes[item])


class Repeats:
    def __init__(
        self, moments: Sequence[Moments], market: Market, listed: Mask, ridge: float = 0
    ) -> None:
        """`moments` and `listed` are each split's, and last those of all rows."""
        *self.repeats, self.whole = (
            Forward(each, market, own, ridge) for each, own in zip(moments, listed, strict=True)
        )
        for each in self.repeats:
            each.is_resumable = False
        self._curve: dict[float, Measured] = {}

    @property
    def first(self) -> list[Forward]:
        """The searches that a curve needs."""
        return [self.whole, *self.repeats[:MEASURING]]

    def curve(self, prices: Collection[float]) -> dict[float, Measured]:
        """The D2 of each repeat's best subset at a price, on the rows that it has not seen."""
        new = sorted(set(prices) - self._curve.keys())
        fits = [[each.path.within(at).fit for each in self.repeats[:MEASURING]] for at in new]
        self._curve |= zip(new, measure(self.whole.moments.design, fits), strict=True)
        return {price: self._curve[price] for price in sorted(prices)}

    def best(self, limit: float | None, step: int) -> Measured:
        """The top of the curve within a limit, by every so many of the first repeat's prices."""
        prices = sorted(self.repeats[0].path.best if self.repeats else [0])
        some = {*prices[:step], *prices[::step], math.inf}
        curve = self.curve({min(price, limit or math.inf) for price in some})
        return max(curve.values(), key=lambda each: each.steady)

    def subsets(self) -> dict[float, State]:
        """The best on all rows at each price that buys anything more, the cheapest first."""
        return self.whole.path.best

    def vote(self, others: Sequence[Forward], telling: Collection[int]) -> None:
        """Bagging: on few rows, one search's own best subset owes much to chance.

        The `others` are searches of another kind, which have a say in the order.
        """
        searches, state = [self.whole, *self.repeats], self.whole.path.within(0)
        counts = Counter(item for each in searches for item in each.path.within(math.inf).items)
        least = len(searches) * min(MAX_ITEMS / len(self.whole.market.item_of), _MAJORITY)
        common = [i for i in favourites([*searches, *others]) if counts[i] >= least or i in telling]
        best = self.whole.path.best = {self.whole.price(state): state}
        for item in [item for item in common[:MAX_ITEMS] if item not in state.items]:
            state = self.whole.plus(state, [item])
            best[self.whole.price(state)] = state

    def improve(self, limit: float) -> None:
        """By exchanges: of any item at the limit, and of the weakest at the prices around it."""
        prices, least = list(self.subsets()), self.whole.pinned is not None
        for price in prices[1 + least : bisect(prices, limit) + SHORTLIST]:
            self.whole.exchange(price, SHORTLIST)
        if limit > least:
            self.whole.exchange(limit)

    def pin(self, item: int, *, everywhere: bool) -> None:
        for each in [self.whole, *self.repeats * everywhere]:
            each.pin(item)
        self._curve.clear()

    def refitted(self, fits: Sequence[Fit]) -> list[Measured]:
        """The held-out D2 of fits whose terms were chosen on all rows, and so a little high."""
        by_split = [refit(each.moments, fits) for each in self.repeats[:MEASURING]]
        return measure(
            self.whole.moments.design, [[own[at] for own in by_split] for at in range(len(fits))]
        )

    def judged(self, states: Sequence[State]) -> list[Measured]:
        """Any subsets' held-out D2, less what choosing so many columns on all rows adds to it."""
        prices = [self.whole.price(state) for state in states]
        curve, rivals = self.curve(prices), [self.whole.path.within(price) for price in prices]
        judged = [curve[price] for price in prices]
        others = [
            at for at, state in enumerate(states) if set(state.items) != set(rivals[at].items)
        ]
        refits = iter(self.refitted([each[at].fit for at in others for each in (states, rivals)]))
        for at in others:
            own, rival, honest = next(refits), next(refits), judged[at]
            d2, steady = own.d2 - rival.d2 + honest.d2, own.steady - rival.steady + honest.steady
            judged[at] = own._replace(d2=min(d2, 1), steady=steady)
        return judged

    def state_of(self, items: Collection[int]) -> State:
        known = self.whole.path.within(self.whole.market.price(items))
        return known if set(known.items) == set(items) else self.whole.settled(items)
