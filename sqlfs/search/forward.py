"""Floating forward selection: from training rows to the best subset found at each price."""

import math
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

import numpy as np

from sqlfs.arrays import Floats, Mask, sum_by
from sqlfs.model.design import Moments
from sqlfs.model.evidence import VARIANCES, Scorer, Scores
from sqlfs.model.fit import Fit
from sqlfs.search.market import Market, Path, State, critical_evidence
from sqlfs.search.needs import Needs

SHORTLIST = 3
"""Candidates are ranked approximately, so this many of the best are tried exactly."""
MAX_ITEMS = 60
"""On a short table every column seems to add a little, so the search ends at this many."""
NEGLIGIBLE = 0.0005
"""A gain below this share of what the model explains: a twentieth of what the cut gives up."""

# A flag that is set in a smaller share of the rows can decide them, and yet add little to D2.
_RARE = 0.02

_Move = tuple[float, tuple[int, ...]]
"""An estimate of the loss that some items remove for each unit of price, and those items."""


class Forward:
    def __init__(
        self, moments: Moments, market: Market, listed: Mask | None = None, ridge: float = 0
    ) -> None:
        """`listed` says which of the first terms may enter.

        With a `ridge`, as a share of the rows, all terms are shrunk by it, and an item needs only
        one nat of evidence. Otherwise each term has its own shrinkage, and must beat chance.
        """
        self.market, self.ridge, self.moments, design = market, ridge, moments, moments.design
        self.most = math.inf
        """The number of items at which the search may end, if it is set before `path` is read."""
        self._pinned: int | None = None
        self.is_resumable = True
        """Whether the states on its path can be searched from, which takes much memory."""
        self._needs = needs = Needs(design, market)
        self._prices = np.r_[0, market.prices[needs.item_at[1:]]]
        self._support = market.support[needs.item_at]
        fees = np.zeros(len(design.terms))
        if ridge:
            # The threshold is low here, so a table screened on all rows pays its fee twice.
            fees[design.is_screened] = design.fees[design.is_screened] + 1
            fees[np.count_nonzero(needs.places, axis=0) > 1] = np.inf
        fees[np.isinf(self._prices[needs.places]).any(0)] = np.inf
        fees[np.flatnonzero([] if listed is None else ~listed)] = np.inf
        variances = 1 / np.array([ridge * moments.weight]) if ridge else VARIANCES
        self._scorer = Scorer(moments, variances, fees)
        # Under a heavy ridge a slope can do little harm, so it needs no evidence.
        self._least = np.where(design.is_screened | (not ridge), 0, -np.inf)
        self._null = float(moments.scatter.trace())
        # A swap must gain a nat, or the search would keep swapping equal items.
        self._margin = 2 / moments.weight
        self._path = Path(np.full(len(market.prices), -np.inf))
        self._scored: Scores | None = None

    @cached_property
    def path(self) -> Path:
        """Adds the best item, then removes any if that beats the best subset of the lower price."""
        most = MAX_ITEMS if self.ridge or self.moments.design.rows.is_short else math.inf
        most = min(most, self.most)
        self._record(state := self.settled(sorted(self.market.kept)))
        while len(state.items) < most and (larger := self._best_addition(state, math.inf)):
            self._record(state := larger)
            while smaller := self._best_removal(state):
                state = smaller
        if self._pinned is not None:
            self._path.pin(self.settled([self._pinned]))
        return self._path

    def pin(self, item: int) -> None:
        """Makes an item the best subset of one, now or when the search has run."""
        self._pinned = item
        if self._path.best:
            self._path.pin(self.settled([item]))

    def decisive(self) -> list[int]:
        """The rare flags that decide their rows, also if those are too few to lower the loss."""
        path = self.path
        state = path.within(math.inf)
        for item in sorted(path.decisive - {*state.items}, key=lambda i: (-path.peak[i], i)):
            if self._is_decisive(*self._offers(state)[:2])[self._needs.place_of[item]]:
                state = self.plus(state, [item])
        return [item for item in state.items if item in path.decisive]

    def exchange(self, price: float, tries: int | None = None) -> None:
        """Swaps an item for others within a price, while that helps. The weakest go first."""
        state = self.path.within(price)
        for item in [None, *self._rises(state, tries)]:
            other = state if item is None else self.without(state, item)
            while larger := self._best_addition(other, price - self.price(other), item):
                other = larger
            if self._record(other, self._margin):
                return self.exchange(price, tries)
        return None

    def price(self, state: State) -> float:
        return self.market.price(state.items)

    def settled(self, items: Collection[int], fit: Fit | None = None) -> State:
        """Adds terms of these items until no other has evidence."""
        state = State(tuple(items), fit or Fit.empty(self.moments))
        while items and (larger := self.plus(state, ())).fit.loss < state.fit.loss:
            state = larger
        return state

    def plus(self, state: State, items: Collection[int]) -> State:
        """Adds items, with the terms that have evidence now. Others may have it afterwards."""
        scores, more = self._scores(state.fit), (*state.items, *items)
        terms = self._needs.lacking(more).is_complete & (scores.evidence > self._least)
        if (count := np.count_nonzero(terms)) > 1:
            # Large learnt tables may all explain the same, so only the best enters at a time.
            costly = (terms & (4 * self.moments.optimism > scores.gain)).nonzero()[0]
            terms[costly[np.argsort(-scores.worth[costly])[1:]]] = False
        return State(more, scores.with_terms(terms) if count else state.fit)

    def without(self, state: State, item: int) -> State:
        fit = state.fit.minus(self._needs.terms_of(item))
        return self.settled([each for each in state.items if each != item], fit)

    def offers(self, state: State) -> Floats:
        """The evidence, the gain and the worth of the terms that lack only one item, by item."""
        offers = np.array(self._offers(state))
        offers[:, 0] = -np.inf, 0, 0
        return offers[:, self._needs.place_of[:-1]]

    def _offers(self, state: State) -> tuple[Floats, Floats, Floats]:
        """As `offers`, by place."""
        scores, only = self._scores(state.fit), self._needs.lacking(state.items).only
        telling, count = only * (scores.evidence > 0), len(self._prices)
        by_term = scores.evidence, scores.gain, scores.worth
        evidence, gain, worth = (sum_by(telling, each, count) for each in by_term)
        best = np.full(count, -np.inf)
        np.maximum.at(best, only, scores.evidence)
        evidence[0] = best[0] = -np.inf
        return np.where(best > 0, evidence, best), gain, worth

    def _scores(self, fit: Fit) -> Scores:
        if self._scored is None or self._scored.fit is not fit:
            self._scored = self._scorer(fit)
        return self._scored

    def _record(self, state: State, margin: float = 0) -> bool:
        """Keeps a state, less any items that no term reads, if none as cheap is as good."""
        used = self.market.kept.union(self._needs.items_of(state.fit.terms))
        items = tuple(filter(used.__contains__, state.items))
        price = self.market.price(items)
        if is_record := self._path.is_record(price, state.fit.loss + margin):
            fit = state.fit if self.is_resumable else replace(state.fit, origin=None)
            self._path.add(price, State(items, fit))
        return is_record

    def _is_decisive(self, evidence: Floats, gain: Floats) -> Mask:
        """By place: far beyond chance, and explaining half the error of the rows it bears on."""
        is_sure = evidence > 2 * math.log(2 * len(self.market.item_of))
        return np.asarray(is_sure & (gain > self._support * (self._null / 2)))

    def _moves(self, state: State, room: float, barred: int | None) -> list[_Move]:
        """The best single items and all blocks that are beyond chance, the best first."""
        path, offered, prices = self._path, self._needs.item_at, self._prices
        (evidence, gain, worth), tests = self._offers(state), len(self.market.item_of)
        path.peak[offered] = peak = np.maximum(path.peak[offered], evidence)
        critical = 1 if self.ridge else critical_evidence(peak, tests)
        # The threshold falls as D2 nears 1, so that a rule is completed.
        least = NEGLIGIBLE * min(self._null - state.fit.error, 20 * state.fit.error)
        is_decisive = self._is_decisive(evidence, gain)
        path.decisive.update(offered[is_decisive & (self._support < _RARE)].tolist())
        is_open = (peak > critical) & ((gain > least) | is_decisive) & (worth > 0)
        singles = (is_open & (prices <= room + 1e-9)).nonzero()[0]
        # In float32, so that equal columns go by their names and not by rounding.
        rates = (worth[singles] / (prices[singles] + 1e-9)).astype(np.float32)
        best = (-rates).argsort(kind="stable")[: SHORTLIST + 1].tolist()
        moves: list[_Move] = [(rates.item(at), (offered.item(singles[at]),)) for at in best]
        scores, lacking = self._scores(state.fit), self._needs.lacking(state.items)
        is_block = (lacking.only == 0) & ~lacking.is_complete & (scores.evidence > critical)
        for term in is_block.nonzero()[0].tolist():
            places = [place for place in lacking.places[:, term].tolist() if place]
            block, price = tuple(map(offered.item, places)), sum(map(prices.item, places)) + 1e-9
            for item in block:
                path.peak[item] = max(path.peak[item], scores.evidence[term])
            if price <= room + 2e-9 and scores.gain[term] > least * len(block):
                moves.append(((scores.worth[term] + sum(map(worth.item, places))) / price, block))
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
        # Adding a block of items skips some prices, so the best single item is recorded too.
        single = next((items for _, items in moves if len(items) == 1), None)
        if single and self.price(best) > self.market.price((*state.items, *single)):
            self._record(self.plus(state, single))
        return self.settled(best.items, best.fit)

    def _rises(self, state: State, count: int | None) -> dict[int, float]:
        """About how much the loss rises without an item, for those that are missed least."""
        free = sorted(set(state.items) - self.market.kept)
        rises = self._needs.totals(state.fit.rises(), free)
        weakest = rises.argsort(kind="stable")[:count].tolist()
        return {free[at]: math.log1p(max(rises.item(at), -0.5)) for at in weakest}

    def _best_removal(self, state: State) -> State | None:
        for item, rise in self._rises(state, SHORTLIST).items():
            price = self.market.price(set(state.items) - {item})
            loss = state.fit.loss + rise + self._margin
            is_likely = item != state.items[-1] and self._path.is_record(price, loss)
            if is_likely and self._record(smaller := self.without(state, item), self._margin):
                return smaller
        return None
