"""Floating forward selection: from training rows to the best subset found at each price."""

import math
from collections.abc import Collection
from functools import cached_property

import numpy as np

from sqlfs.arrays import Floats, Mask, sum_by
from sqlfs.model.design import Moments
from sqlfs.model.fit import VARIANCES, Fit, Scores
from sqlfs.search.market import Market, Path, State, critical_evidence

SHORTLIST = 3
"""Candidates are ranked approximately, so this many of the best are tried exactly."""
MAX_ITEMS = 60
"""On a short table every column seems to add a little, so the search ends at this many."""
# Of what the model explains: a twentieth of what the default cut gives up.
NEGLIGIBLE = 0.0005

# Only a column that differs in fewer rows than this can settle them and yet add little.
_RARE = 0.02

_Move = tuple[float, tuple[int, ...]]
"""About what some items are worth for their price, and those items."""


class Forward:
    def __init__(
        self, moments: Moments, market: Market, listed: Mask | None = None, ridge: float = 0
    ) -> None:
        """`listed` says which of the first terms may enter.

        With a `ridge`, as a share of the rows, all terms are shrunk by it, and an item needs only
        one nat of evidence. Otherwise each term has its own shrinkage, and must beat chance.
        """
        self.market, self.ridge, self.moments = market, ridge, moments
        self._variances = 1 / np.array([ridge * moments.weight]) if ridge else VARIANCES
        self._items = moments.design.items(market.item_of, len(market.prices))
        # The shrunk search is additive. Under its low threshold, a table that was picked on all
        # rows pays twice for that.
        design, is_block = moments.design, (self._items < len(market.prices)).sum(1) > 1
        self._fees = np.where(
            is_block & bool(ridge), np.inf, bool(ridge) * design.is_screened * (design.fees + 1)
        )
        # Shrunk so far, a slope can do little harm, and every item gets its own.
        self._least = np.where(design.is_screened | (not ridge), 0, -np.inf)
        self._fees[np.isinf(np.r_[market.prices, 0][self._items]).any(1)] = np.inf
        self._fees[np.flatnonzero([] if listed is None else ~listed)] = np.inf
        self.most = math.inf
        """The number of items at which the search may end, if it is set before `path` is read."""
        # A swap must gain a nat, or the search would dither among equals.
        self._margin = 2 / moments.weight
        self._path = Path(np.full(len(market.prices), -np.inf))
        self._scored: tuple[Fit, Scores] | None = None

    @cached_property
    def path(self) -> Path:
        """Adds the best item, and then removes any whose removal sets a record."""
        most = MAX_ITEMS if self.ridge or self.moments.design.rows.is_short else math.inf
        most = min(most, self.most)
        self._record(state := self.settled(sorted(self.market.kept)))
        while len(state.items) < most and (larger := self._best_addition(state, math.inf)):
            self._record(state := larger)
            while smaller := self._best_removal(state):
                state = smaller
        return self._path

    def exchange(self, price: float, tries: int | None = None) -> None:
        """Drops an item and spends the room anew, while that helps. The weakest go first."""
        state = self.path.within(price)
        for item in [None, *list(self._rises(state))[:tries]]:
            other = state if item is None else self.without(state, item)
            while larger := self._best_addition(other, price - self.price(other), item):
                other = larger
            if self._record(other, self._margin):
                return self.exchange(price, tries)
        return None

    def price(self, state: State) -> float:
        return self.market.price(state.items)

    def settled(self, items: Collection[int], fit: Fit | None = None) -> State:
        """With every term of these items that has evidence."""
        state = State(tuple(items), fit or Fit.empty(self.moments))
        while items and (larger := self.plus(state, ())).fit.loss < state.fit.loss:
            state = larger
        return state

    def plus(self, state: State, items: Collection[int]) -> State:
        """With the terms that have evidence beside the state, which may not be all."""
        scores, more = self._scores(state.fit), (*state.items, *items)
        terms = ~self._missing(more).any(1) & (scores.evidence > self._least)
        # Learnt tables that overlap would each pay for their cells and share one gain.
        costly = np.flatnonzero(terms & (4 * self.moments.optimism > scores.gain))
        terms[costly[np.argsort(-scores.worth[costly])[1:]]] = False
        return State(more, state.fit.with_terms(terms, scores))

    def without(self, state: State, item: int) -> State:
        fit = state.fit.minus((self._items == item).any(1))
        return self.settled([each for each in state.items if each != item], fit)

    def offers(self, state: State) -> tuple[Floats, Floats, Floats]:
        """By item: the evidence, gain and worth of the terms that lack only it."""
        scores, missing = self._scores(state.fit), self._missing(state.items)
        terms, count = np.flatnonzero(missing.sum(1) == 1), len(self.market.prices)
        items, tells = self._items[terms][missing[terms]], scores.evidence[terms] > 0
        evidence, gain, worth = (sum_by(items[tells], s[terms[tells]], count) for s in scores[:3])
        best = np.full(count, -np.inf)
        np.maximum.at(best, items, scores.evidence[terms])
        return np.where(best > 0, evidence, best), gain, worth

    def _scores(self, fit: Fit) -> Scores:
        if self._scored is None or self._scored[0] is not fit:
            scores = fit.scores(self._variances)
            self._scored = fit, scores._replace(evidence=scores.evidence - self._fees)
        return self._scored[1]

    def _missing(self, items: Collection[int]) -> Mask:
        """By term, for each of its items."""
        is_missing = np.ones(len(self.market.prices) + 1, bool)
        is_missing[[-1, *items]] = False
        return is_missing[self._items]

    def _record(self, state: State, margin: float = 0) -> bool:
        """Keeps a state, less any items that no term reads, if none as cheap is as good."""
        used = {*self._items[state.fit.terms].ravel().tolist(), *self.market.kept}
        state = State(tuple(item for item in state.items if item in used), state.fit)
        if is_record := self._path.is_record(self.price(state), state.fit.loss + margin):
            self._path.add(self.price(state), state)
        return is_record

    def _moves(self, state: State, room: float, barred: int | None) -> list[_Move]:
        """The best single items and all blocks that are beyond chance, the best first."""
        path, market, error = self._path, self.market, state.fit.error
        (evidence, gain, worth), scores = self.offers(state), self._scores(state.fit)
        path.peak, tests = np.maximum(path.peak, evidence), len(market.item_of)
        critical = 1 if self.ridge else critical_evidence(path.peak, tests)
        null = self.moments.scatter.trace()
        # The threshold falls as D2 nears 1, so that a rule is completed.
        least = NEGLIGIBLE * min(null - error, 20 * error)
        is_decisive = (gain > market.support * null / 2) & (evidence > 2 * math.log(2 * tests))
        path.decisive |= set(np.flatnonzero(is_decisive & (market.support < _RARE)).tolist())
        is_open = (path.peak > critical) & ((gain > least) | is_decisive) & (worth > 0)
        singles = np.flatnonzero(is_open & (market.prices <= room + 1e-9))
        # In float32, so that equal columns go by their names and not by rounding.
        rates = (worth[singles] / (market.prices[singles] + 1e-9)).astype(np.float32)
        best = np.argsort(-rates, kind="stable")[: SHORTLIST + 1]
        moves: list[_Move] = [(float(rates[at]), (int(singles[at]),)) for at in best]
        missing = self._missing(state.items)
        for term in np.flatnonzero((missing.sum(1) > 1) & (scores.evidence > critical)):
            block = self._items[term][missing[term]]
            path.peak[block] = np.maximum(path.peak[block], scores.evidence[term])
            price = market.prices[block].sum() + 1e-9
            if price <= room + 2e-9 and scores.gain[term] > least * len(block):
                moves.append(
                    ((scores.worth[term] + worth[block].sum()) / price, (*block.tolist(),))
                )
        return sorted((move for move in moves if barred not in move[1]), key=lambda move: -move[0])

    def _best_addition(self, state: State, room: float, barred: int | None = None) -> State | None:
        moves, best, most = self._moves(state, room, barred), None, 0.0
        for promise, items in moves[:SHORTLIST]:
            if promise > most:
                larger = self.plus(state, items)
                rate = (state.fit.loss - larger.fit.loss) / (self.market.price(items) + 1e-9)
                if rate > most:
                    best, most = larger, rate * (1 + NEGLIGIBLE)
        if best is None:
            return None
        # A block skips some prices, which the best single item can fill.
        single = next((items for _, items in moves if len(items) == 1), None)
        if single and self.price(best) > self.market.price((*state.items, *single)):
            self._record(self.plus(state, single))
        return self.settled(best.items, best.fit)

    def _rises(self, state: State) -> dict[int, float]:
        """About how much the loss rises without each item that may go, the least first."""
        by_term = state.fit.rises().repeat(self._items.shape[1])
        rises = np.bincount(self._items.ravel(), by_term, len(self.market.prices))
        free = sorted(set(state.items) - self.market.kept, key=lambda item: (rises[item], item))
        return {item: math.log1p(max(rises[item], -0.5)) for item in free}

    def _best_removal(self, state: State) -> State | None:
        for item, rise in list(self._rises(state).items())[:SHORTLIST]:
            price = self.market.price(set(state.items) - {item})
            loss = state.fit.loss + rise + self._margin
            is_likely = item != state.items[-1] and self._path.is_record(price, loss)
            if is_likely and self._record(smaller := self.without(state, item), self._margin):
                return smaller
        return None
