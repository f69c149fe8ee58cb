"""Floating forward selection: from training rows to the best subset found at each price.

The search buys *items*. An item is a column, a family of columns, or the columns of one cost.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.model.design import Moments
from sqlfs.model.fit import VARIANCES, Fit, Scores

# Of what the model explains: a twentieth of what the default cut gives up.
_NEGLIGIBLE = 0.0005
# The ranking of candidates is approximate, so this many of the best are fitted exactly.
SHORTLIST = 3
MAX_SHRUNK = 60
"""Under a heavy ridge every column adds a little, so the search ends at this many."""


@dataclass(frozen=True)
class Market:
    item_of: Integers
    """By input."""
    prices: Floats
    """By item; infinite for one that may not enter."""
    support: Floats
    """By item: the share of the rows that differ from its commonest value."""
    kept: frozenset[int] = frozenset()


class State(NamedTuple):
    items: tuple[int, ...]
    """In their order of entry."""
    fit: Fit


@dataclass
class Path:
    best: dict[float, State] = field(default_factory=dict)
    """By price."""
    peak: Floats = field(default_factory=lambda: np.zeros(0))
    """By item: its highest evidence in any context."""
    decisive: set[int] = field(default_factory=set)
    """Items that settle the rows that they bear on, however few those are."""

    def within(self, price: float) -> State:
        """The best state that costs no more, or else the cheapest."""
        affordable = [state for own, state in self.best.items() if own <= price]
        return min(affordable or [self.best[min(self.best)]], key=lambda state: state.fit.loss)


def critical_evidence(peak: Floats, tests: int) -> float:
    """Benjamini and Hochberg's threshold: the more columns tell, the likelier the next one does.

    Pure noise passes its first step, a Bayes factor of twice the columns, in a table in fifty.
    """
    ordered = -np.sort(-peak[peak > 0])
    passing = np.flatnonzero(ordered > np.log(2 * tests / np.arange(1, len(ordered) + 1)))
    return math.log(2 * tests / (1 + passing.max(initial=0)))


class Forward:
    def __init__(
        self, moments: Moments, market: Market, ridge: float = 0, allowed: Mask | None = None
    ) -> None:
        """With a `ridge`, as a share of the rows, all terms have it, and chance is no bar.

        `allowed` is by term.
        """
        design = moments.design
        self.market, self.ridge, self.moments = market, ridge, moments
        self._variances = 1 / np.array([ridge * moments.weight]) if ridge else VARIANCES
        self._tests = len(market.item_of)
        # Without the threshold, a table must pay in full for having been picked.
        self._fees = np.where(design.fees > 0, design.fees + math.log(self._tests), 0) * bool(ridge)
        self._items = design.items(market.item_of, len(market.prices))
        self._prices = np.r_[market.prices, 0]
        self._fees[np.isinf(self._prices[self._items]).any(1)] = np.inf
        if allowed is not None:
            self._fees[: len(allowed)][~allowed] = np.inf
        self.path = Path(peak=np.full(len(market.prices), -np.inf))
        self._scored: tuple[Fit, Scores] | None = None

    def on(self, moments: Moments) -> "Forward":
        """The same search and path, on the moments of a design that has grown."""
        other = Forward(moments, self.market, self.ridge, np.isfinite(self._fees))
        other.path = replace(self.path, best={})
        for price, (items, fit) in self.path.best.items():
            other.path.best[price] = State(
                items,
                Fit.empty(moments).plus(fit.at, fit.penalty) if len(fit.at) else Fit.empty(moments),
            )
        return other

    def bar(self, inputs: Mask) -> None:
        """Keeps out the terms that read any of these inputs."""
        self._fees[[inputs[list(term.inputs)].any() for term in self.moments.design.terms]] = np.inf

    def run(self) -> Path:
        if self.path.best:
            return self.path
        state = self.settled(sorted(self.market.kept))
        self._record(state)
        while larger := self._best_addition(state, math.inf):
            state = larger
            self._record(state)
            while smaller := self._best_removal(state):
                state = smaller
            if self.ridge and len(state.items) >= MAX_SHRUNK:
                break
        return self.path

    def price(self, state: State) -> float:
        return round(float(self._prices[list(state.items)].sum()), 9)

    def settled(self, items: Collection[int], fit: Fit | None = None) -> State:
        """With every term of these items that has evidence."""
        fit = fit or Fit.empty(self.moments)
        is_free = ~self._missing(items).any(1)
        while is_free.any():
            scores = self.scores(fit)
            if (larger := fit.with_terms(is_free & (scores.evidence > 0), scores)).loss >= fit.loss:
                break
            fit = larger
        return State(tuple(items), fit)

    def without(self, state: State, item: int) -> State:
        fit = state.fit.minus((self._items == item).any(1))
        return self.settled([each for each in state.items if each != item], fit)

    def exchange(self, price: float, tries: int | None = None) -> State:
        """Drops an item and spends the room anew, while that helps. The weakest go first."""
        state, is_better = self.path.within(price), True
        while is_better:
            is_better = False
            for item in [None, *self._by_weakness(state)[0][:tries]]:
                other = state if item is None else self.without(state, item)
                while larger := self._best_addition(other, price - self.price(other), item):
                    other = larger
                if self._record(other):
                    state, is_better = self.path.within(price), True
                    break
        return state

    def scores(self, fit: Fit) -> Scores:
        if self._scored is None or self._scored[0] is not fit:
            scores = fit.scores(self._variances)
            self._scored = fit, scores._replace(evidence=scores.evidence - self._fees)
        return self._scored[1]

    def offers(self, state: State) -> tuple[Floats, Floats, Floats]:
        """By item: the evidence, gain and worth of the terms that lack only it."""
        scores, missing = self.scores(state.fit), self._missing(state.items)
        lacks_one, count = missing.sum(1) == 1, len(self.market.prices)
        item, telling = self._items[lacks_one][missing[lacks_one]], scores.evidence[lacks_one] > 0
        evidence, gain, worth = (
            np.bincount(item[telling], each[lacks_one][telling], count).astype(float)
            for each in scores[:3]
        )
        best = np.full(count, -np.inf)
        np.maximum.at(best, item, scores.evidence[lacks_one])
        return np.where(best > 0, evidence, best), gain, worth

    def plus(self, state: State, items: Collection[int]) -> State:
        """Not yet settled."""
        scores, more = self.scores(state.fit), (*state.items, *items)
        return State(
            more, state.fit.with_terms(~self._missing(more).any(1) & (scores.evidence > 0), scores)
        )

    def _missing(self, items: Collection[int]) -> Mask:
        """By term and input."""
        is_missing = np.ones(len(self._prices), bool)
        is_missing[[-1, *items]] = False
        return is_missing[self._items]

    def _record(self, state: State) -> bool:
        """Whether it is better than all that cost no more."""
        price = self.price(state)
        if is_better := state.fit.loss < self._bound(price):
            self.path.best[price] = state
        return is_better

    def _bound(self, price: float) -> float:
        losses = (state.fit.loss for own, state in self.path.best.items() if own <= price)
        return min(losses, default=math.inf) - 1e-6

    def _moves(
        self, state: State, room: float, barred: int | None
    ) -> list[tuple[float, tuple[int, ...]]]:
        """The best single items and blocks beyond chance, each with its worth for its price."""
        path, fit, prices = self.path, state.fit, self.market.prices
        (evidence, gain, worth), scores = self.offers(state), self.scores(fit)
        path.peak = np.maximum(path.peak, evidence)
        critical = -math.inf if self.ridge else critical_evidence(path.peak, self._tests)
        null = self.moments.scatter.trace()
        least = _NEGLIGIBLE * min(null - fit.error, 20 * fit.error)
        is_decisive = (gain > self.market.support * null / 2) & (
            evidence > math.log(2 * self._tests)
        )
        is_open = (
            (path.peak > critical)
            & ((gain > least) | is_decisive)
            & (worth > 0)
            & (prices <= room + 1e-9)
        )
        is_open[[barred] if barred is not None else []] = False
        singles = np.flatnonzero(is_open)
        rates = worth[singles] / (prices[singles] + 1e-9)
        # Rounded, so that equal columns are told apart by their names and not by rounding.
        moves = [
            (rates[at], (int(singles[at]),))
            for at in np.argsort(-rates.astype(np.float32), kind="stable")[:SHORTLIST]
        ]
        self._decisive = is_decisive
        missing = self._missing(state.items)
        for term in np.flatnonzero((missing.sum(1) > 1) & (scores.evidence > max(critical, 0))):
            block = self._items[term][missing[term]]
            price = prices[block].sum()
            if (
                price <= room + 1e-9
                and barred not in block
                and scores.gain[term] > least * len(block)
            ):
                rate = (scores.worth[term] + worth[block].sum()) / (price + 1e-9)
                moves.append((rate, tuple(block.tolist())))
        return sorted(moves, key=lambda move: -np.float32(move[0]))

    def _best_addition(self, state: State, room: float, barred: int | None = None) -> State | None:
        moves, best, most = self._moves(state, room, barred), None, 0.0
        for promise, items in moves[:SHORTLIST]:
            if promise <= most * 1.0001:
                break
            larger = self.plus(state, items)
            rate = (state.fit.loss - larger.fit.loss) / (self._prices[list(items)].sum() + 1e-9)
            if rate > most * 1.0001:
                best, most = larger, rate
        if best is None:
            return None
        added = best.items[len(state.items) :]
        self.path.decisive |= {item for item in added if self._decisive[item] and not self.ridge}
        # A block skips some sizes, which the best single item can fill.
        singles = [items for _, items in moves if len(items) == 1]
        if singles and self._prices[list(added)].sum() > self._prices[singles[0][0]]:
            self._record(self.plus(state, singles[0]))
        return self.settled(best.items, best.fit)

    def _by_weakness(self, state: State) -> tuple[list[int], Floats]:
        """The items that may go, and about how much each would raise the loss; the least first."""
        fit, free = (
            state.fit,
            np.array([each for each in state.items if each not in self.market.kept], int),
        )
        term_of, diagonal = self.moments.design.term_of[fit.at], fit.inverse.diagonal()
        rises = (
            np.square(fit.beta).sum(1) / diagonal / fit.error
            + np.log(diagonal * fit.penalty) / self.moments.weight
        )
        by_term = (
            np.bincount(term_of, rises, len(self._items))
            - self.moments.optimism * fit.terms / fit.error
        )
        width = self._items.shape[1]
        by_item = np.bincount(self._items.ravel(), by_term.repeat(width), len(self._prices))[free]
        order = np.argsort(by_item, kind="stable")
        return free[order].tolist(), np.log1p(by_item[order].clip(-0.5))

    def _best_removal(self, state: State) -> State | None:
        """A subset without one item, if it beats all that were seen at its price."""
        items, rises = self._by_weakness(state)
        price = self.price(state)
        for item, rise in list(zip(items, rises, strict=True))[:SHORTLIST]:
            if item != state.items[-1] and state.fit.loss + rise < self._bound(
                price - self._prices[item] + 1e-9
            ):
                if self._record(smaller := self.without(state, item)):
                    return smaller
        return None
