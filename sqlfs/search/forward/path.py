"""Floating forward selection: from training rows to the best subset of each size and cost."""

import math
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from sqlfs.arrays import Floats, Mask
from sqlfs.model.fit import Fit
from sqlfs.search.forward.choices import UNLIMITED, Extent
from sqlfs.search.forward.fitter import Fitter, Offers, State

NEGLIGIBLE = 0.0005
"""A gain below this share of what the model explains: a twentieth of what the cut gives up."""
# Steps are ranked approximately, so this many of the best are tried exactly.
_TRIED = 3
# A flag that is set in a smaller share of the rows can decide them, and yet add little to D2.
_RARE = 0.02
# Subsets that are fewer nats apart are tied. More is very strong evidence (Kass and Raftery).
_TIE = 5
# In nats: what a unit needs under a heavy ridge. One column of noise in a hundred has it.
_SHRUNK_EVIDENCE = 1.5
# When money comes first, the cheapest purchase counts as more columns than any table has.
_COLUMNS_PER_PURCHASE = 1e6

_Move = tuple[float, tuple[int, ...]]
"""An estimate of the loss that some units remove for what they take, and those units."""


@dataclass(frozen=True)
class Path:
    best: Mapping[Extent, State]
    """The subsets that no other beats at their size and cost, in the order of those."""
    losses: Mapping[Extent, float]
    peak: Floats
    """By unit: its highest evidence beside any of the subsets."""
    decisive: tuple[int, ...]
    """Rare flags that decide the target in the rows where they are set."""

    def extent_within(self, limit: Extent) -> Extent:
        """That of the best subset within the limit, or else of the first."""
        fitting = (each for each in self.best if each.is_within(limit))
        return min(fitting, key=self.losses.__getitem__, default=next(iter(self.best)))

    def within(self, limit: Extent = UNLIMITED) -> State:
        return self.best[self.extent_within(limit)]

    def first_with(self, share: float) -> State:
        """The first subset that explains this share of what the best does, on its own rows."""
        last = self.within()
        most = last.fit.error + (1 - share) * max(
            last.fit.moments.scatter.trace() - last.fit.error, 0
        )
        return next(state for state in self.best.values() if state.fit.error <= most)


def find_path(fitter: Fitter, limit: Extent = UNLIMITED, until: float = math.inf) -> Path:
    """Goes past the limit too, to show what that costs, but not past the size `until`."""
    choices, found = fitter.choices, list[tuple[Extent, float, State]]()
    peak, flags = np.full(len(choices.sizes), -np.inf), set[int]()
    cheapest = min((each.cost for each in choices.purchases if each.cost), default=None)
    # With costs, a second search takes the most for the money, and not for the columns.
    for money_weight in [0, _COLUMNS_PER_PURCHASE / cheapest] if cheapest else [0]:
        search = _Search(fitter, money_weight)
        last = search.climb(until)
        if limit != UNLIMITED:
            search.exchange(limit)
        found += search.records
        peak = np.maximum(peak, search.peak)
        flags.update(search.decisive(last))
    best, losses = dict[Extent, State](), dict[Extent, float]()
    for extent, loss, state in sorted(found, key=lambda each: each[:2]):
        if all(loss < other for own, other in losses.items() if own.size <= extent.size):
            best[extent], losses[extent] = state, loss
    return Path(best, losses, peak, tuple(sorted(flags)))


def at_stake(fit: Fit) -> float:
    """What a gain is held against: the error that a fit removes, but less as D2 nears 1, so that a
    rule is completed."""
    return float(min(fit.moments.scatter.trace() - fit.error, 20 * fit.error))


def critical_evidence(evidence: Floats, tests: int) -> float:
    """In nats. As with Benjamini and Hochberg, the more columns tell, the less the next needs.

    The first column needs a Bayes factor of twice the number of columns, which noise seldom has.
    """
    ordered = -np.sort(-evidence[evidence > 0])
    passing = np.flatnonzero(ordered > np.log(2 * tests / np.arange(1, len(ordered) + 1)))
    return math.log(2 * tests / (1 + passing.max(initial=0)))


class _Search:
    """Pudil's floating search for the least loss at each *outlay*: columns, plus weighted money."""

    def __init__(self, fitter: Fitter, money_weight: float) -> None:
        self._fitter, self._choices, self._money_weight = fitter, fitter.choices, money_weight
        self._null, self._nat = float(fitter.moments.scatter.trace()), 2 / fitter.moments.weight
        self._bonus = np.zeros(len(self._choices.sizes))
        self._bonus[list(self._choices.preferred)] = _TIE * self._nat
        self._flags = np.zeros(len(self._choices.sizes), bool)
        self._least_losses: dict[float, float] = {}
        self.peak = np.full(len(self._choices.sizes), -np.inf)
        self.records: list[tuple[Extent, float, State]] = []

    def climb(self, until: float) -> State:
        """Adds the best unit, then removes any if that beats the best smaller subset."""
        self._record(state := self._fitter.settled(sorted(self._choices.kept)))
        while len(state.units) < until and (larger := self._best_addition(state, UNLIMITED)):
            self._record(state := larger)
            while smaller := self._best_removal(state):
                state = smaller
        return state

    def exchange(self, limit: Extent) -> None:
        """Swaps a unit for others within the limit, while that helps. The weakest go first."""
        _, loss, best = min(
            (each for each in self.records if each[0].is_within(limit)), key=lambda each: each[1]
        )
        best = self._fitter.resumed(*best)
        for unit in [None, *self._fitter.rises(best)]:
            other = best if unit is None else self._fitter.without(best, unit)
            while larger := self._best_addition(other, limit, unit):
                other = larger
            other = self._fitter.trimmed(other)
            extent = self._choices.extent(other.units)
            # A swap must gain a nat, or the search would keep swapping equal units.
            if self._loss(other) < loss - self._nat and extent.is_within(limit):
                self.records.append((extent, self._loss(other), other))
                return self.exchange(limit)
        return None

    def decisive(self, state: State) -> list[int]:
        """The rare flags that decide their rows, also if those are too few to lower the loss."""
        flags = np.flatnonzero(self._flags).tolist()
        for unit in sorted(set(flags) - {*state.units}, key=lambda unit: (-self.peak[unit], unit)):
            if self._is_decisive(self._fitter.offers(state))[unit]:
                state = self._fitter.plus(state, [unit])
        return [unit for unit in flags if unit in state.units]

    def _is_decisive(self, offers: Offers) -> Mask:
        """By unit: far beyond chance, and explaining half the error of the few rows it bears on."""
        is_sure = offers.evidence > 2 * math.log(2 * len(self._choices.unit_of))
        support = self._choices.support
        return np.asarray(is_sure & (support < _RARE) & (offers.gain > support * (self._null / 2)))

    def _loss(self, state: State) -> float:
        return state.fit.loss - sum(map(self._bonus.item, self._choices.preferred & {*state.units}))

    def _outlay(self, units: Collection[int]) -> float:
        cost, size = self._choices.extent(units)
        return size + round(self._money_weight * cost)

    def _is_record(self, units: Collection[int], loss: float) -> bool:
        """Whether a loss is lower, beyond rounding, than any at this outlay or less."""
        outlay = self._outlay(units)
        return all(loss < low - 1e-6 for own, low in self._least_losses.items() if own <= outlay)

    def _record(self, state: State, margin: float = 0) -> bool:
        state = self._fitter.trimmed(state)
        if is_record := self._is_record(state.units, (loss := self._loss(state)) + margin):
            self._least_losses[self._outlay(state.units)] = loss
            # What is needed to search on from a fit takes much memory.
            fit = replace(state.fit, origin=None)
            self.records.append((self._choices.extent(state.units), loss, State(state.units, fit)))
        return is_record

    def _moves(self, state: State, limit: Extent, barred: int | None) -> Iterator[_Move]:
        """The best single units, and all blocks and purchases, that are beyond chance."""
        choices, offers = self._choices, self._fitter.offers(state)
        np.maximum(self.peak, offers.evidence, out=self.peak)
        self._flags |= self._is_decisive(offers)
        tests = len(choices.unit_of)
        critical = _SHRUNK_EVIDENCE if self._fitter.ridge else critical_evidence(self.peak, tests)
        least = NEGLIGIBLE * at_stake(state.fit)
        units = ((self.peak > critical) & (offers.gain > least) & (offers.fall > 0)).nonzero()[0]
        own, sizes = choices.extent(state.units), choices.sizes[units]
        costs = choices.further_costs(state.units)[units] if choices.purchases else 0 * sizes
        falls = offers.fall + self._bonus
        rates = falls[units] / (sizes + self._money_weight * costs)
        rates[(own.size + sizes > limit.size) | (own.cost + costs > limit.cost * (1 + 1e-11))] = 0
        rates[units == barred] = 0
        for at in (-rates).argsort(kind="stable")[:_TRIED].tolist():
            yield rates.item(at), (units.item(at),)
        several = []
        # That other columns tell says nothing for several that tell only together.
        for block in self._fitter.blocks(state, math.log(2 * tests)):
            if block.gain > least * len(block.units):
                several.append((block.fall, block.units))
        for purchase in choices.purchases if self._money_weight else ():
            if len(bought := purchase.units.intersection(units[costs > 0].tolist())) > 1:
                several.append((0, tuple(sorted(bought))))
        for fall, some in several:
            more = (*state.units, *some)
            if barred not in some and choices.extent(more).is_within(limit):
                outlay = self._outlay(more) - self._outlay(state.units)
                yield (fall + falls[list(some)].sum()) / outlay, some

    def _best_addition(
        self, state: State, limit: Extent, barred: int | None = None
    ) -> State | None:
        moves = sorted(self._moves(state, limit, barred), key=lambda move: -move[0])
        best, most, before = None, 0.0, self._outlay(state.units)
        for promise, units in moves[:_TRIED]:
            if promise > most:
                larger = self._fitter.plus(state, units)
                fall = self._loss(state) - self._loss(larger)
                if (rate := fall / (self._outlay(larger.units) - before)) > most:
                    best, most = larger, rate * (1 + NEGLIGIBLE)
        if best is None:
            return None
        if len(added := list(best.units[len(state.units) :])) > 1:
            own = [b.evidence for b in self._fitter.blocks(state, 0) if list(b.units) == added]
            self.peak[added] = self.peak[added].clip(max(own, default=-np.inf))
        # Adding several units skips some sizes, so the best single unit is recorded too.
        single = next((units for promise, units in moves if promise and len(units) == 1), None)
        if single and self._outlay(best.units) > self._outlay((*state.units, *single)):
            self._record(self._fitter.plus(state, single))
        return self._fitter.settled(best.units, best.fit)

    def _best_removal(self, state: State) -> State | None:
        """Tries the units that are missed least; if money counts, any may be dear enough."""
        rises = self._fitter.rises(state).items()
        for unit, rise in rises if self._money_weight else islice(rises, _TRIED):
            loss = self._loss(state) + rise + self._bonus[unit] + self._nat
            is_likely = unit != state.units[-1] and self._is_record({*state.units} - {unit}, loss)
            if is_likely and self._record(smaller := self._fitter.without(state, unit), self._nat):
                return smaller
        return None
