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
"""So many repeats hold every row out once, and give D2. The others only add to the frequencies."""
# Among few columns, even noise is taken by some repeats, so a column that is not beyond chance
# needs this share of them.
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
        """`moments` and `listed` have an entry for each split, and a last one for all rows."""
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
        """The highest D2 within a limit. To save time, only every `step`th price is measured."""
        prices = list(self.repeats[0].path.best if self.repeats else [0])
        some = {*prices[:step], *prices[::step], math.inf}
        curve = self.curve({min(price, limit or math.inf) for price in some})
        return max(curve.values(), key=lambda each: each.steady)

    def subsets(self) -> dict[float, State]:
        """By price, the best subset on all rows, if it beats all cheaper ones."""
        return self.whole.path.best

    def vote(self, others: Sequence[Forward], telling: Collection[int]) -> None:
        """Orders the items by a vote of the repeats: on few rows, one search owes much to chance.

        The `others` are searches of another kind, which vote too.
        """
        searches, state = [self.whole, *self.repeats], self.whole.path.within(0)
        counts = Counter(item for each in searches for item in each.path.within(math.inf).items)
        least = len(searches) * min(MAX_ITEMS / len(self.whole.market.item_of), _MAJORITY)
        common = [i for i in favourites([*searches, *others]) if counts[i] >= least or i in telling]
        best = self.whole.path.best = {self.whole.price(state): state}
        for item in [item for item in common[:MAX_ITEMS] if item not in state.items]:
            state = self.whole.plus(state, [item])
            best[self.whole.price(state)] = state

    def improve(self, limit: float, above: float = 0) -> None:
        """Tries to swap any item at the limit, and the weakest at each price up to just past it."""
        prices = [price for price in list(self.subsets())[1:] if price > above]
        for price in prices[: bisect(prices, limit) + SHORTLIST]:
            self.whole.exchange(price, SHORTLIST)
        if limit > above:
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
        """Any subsets' held-out D2: the curve at that price, plus their lead over the best subset.

        A plain refit would be too high, since the columns were chosen on all rows.
        """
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
