"""Fits any subset of units to some training rows, and says what each other unit would add."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Mask, sum_by
from sqlfs.model.design import Moments
from sqlfs.model.evidence import VARIANCES, Scorer, Scores
from sqlfs.model.fit import Fit
from sqlfs.search.forward.choices import Choices
from sqlfs.search.forward.needs import Needs


class State(NamedTuple):
    units: tuple[int, ...]
    """In their order of entry."""
    fit: Fit


class Offers(NamedTuple):
    """What each unit would add to a state, through the terms that lack only that unit."""

    evidence: Floats
    gain: Floats
    """The squared error that it would remove."""
    fall: Floats
    """By how much it would lower `Fit.loss`."""


class Block(NamedTuple):
    """A term that lacks several units, and what it would add."""

    units: tuple[int, ...]
    evidence: float
    gain: float
    fall: float


class Fitter:
    def __init__(
        self, moments: Moments, choices: Choices, listed: Mask | None = None, ridge: float = 0
    ) -> None:
        """`listed` says which of the first terms may enter.

        With a `ridge`, as a share of the rows, all terms are shrunk by it and none may read two
        units. Otherwise each term has the shrinkage that its evidence asks for.
        """
        self.choices, self.ridge, self.moments, design = choices, ridge, moments, moments.design
        self._needs = needs = Needs(design, choices)
        handicaps = np.zeros(len(design.terms))
        if ridge:
            # The threshold is low here, so a table screened on all rows pays for that twice.
            handicaps[design.is_screened] = design.multiplicity_penalties[design.is_screened] + 1
            handicaps[np.count_nonzero(needs.places, axis=0) > 1] = np.inf
        handicaps[needs.terms_of(list(choices.barred))] = np.inf
        handicaps[np.flatnonzero([] if listed is None else ~listed)] = np.inf
        variances = 1 / np.array([ridge * moments.weight]) if ridge else VARIANCES
        self._scorer = Scorer(moments, variances, handicaps)
        # Under a heavy ridge a slope can do little harm, so it needs no evidence.
        self._least = np.where(design.is_screened | (not ridge), 0, -np.inf)
        self._scored: Scores | None = None

    def settled(self, units: Collection[int], fit: Fit | None = None) -> State:
        """Adds terms of these units until no other has evidence."""
        state = State(tuple(units), fit or Fit.empty(self.moments))
        while units and (larger := self.plus(state, ())).fit.loss < state.fit.loss:
            state = larger
        return state

    def resumed(self, units: Collection[int], fit: Fit) -> State:
        """From a path's fit, which can only predict, to a state that can be searched from."""
        empty = Fit.empty(self.moments)
        return self.settled(units, empty.plus(fit.at, fit.penalty) if len(fit.at) else empty)

    def plus(self, state: State, units: Collection[int]) -> State:
        """Adds units, with the terms that have evidence now. Others may have it afterwards."""
        scores, more = self._scores(state.fit), (*state.units, *units)
        terms = self._needs.lacking(more).is_complete & (scores.evidence > self._least)
        if (count := np.count_nonzero(terms)) > 1:
            # Large learnt tables may all explain the same, so only the best enters at a time.
            costly = (terms & (4 * self.moments.optimism > scores.gain)).nonzero()[0]
            terms[costly[np.argsort(-scores.fall[costly])[1:]]] = False
        return State(more, scores.with_terms(terms) if count else state.fit)

    def without(self, state: State, unit: int) -> State:
        fit = state.fit.minus(self.terms_of(unit))
        return self.settled([each for each in state.units if each != unit], fit)

    def terms_of(self, unit: int) -> Mask:
        return self._needs.terms_of([unit])

    def trimmed(self, state: State) -> State:
        """Less the units that no term reads, unless they are kept."""
        used = self.choices.kept.union(self._needs.units_of(state.fit.terms))
        return State(tuple(filter(used.__contains__, state.units)), state.fit)

    def offers(self, state: State) -> Offers:
        scores, needs = self._scores(state.fit), self._needs
        only, count = needs.lacking(state.units).only, len(needs.unit_at)
        telling, best = only * (scores.evidence > 0), np.full(count, -np.inf)
        by_term = scores.evidence, scores.gain, scores.fall
        offers = np.array([sum_by(telling, each, count) for each in by_term])
        np.maximum.at(best, only, scores.evidence)
        offers[0] = np.where(best > 0, offers[0], best)
        offers[:, 0] = -np.inf, 0, 0
        return Offers(*offers.take(needs.place_of[:-1], axis=1))

    def blocks(self, state: State, least: float) -> Iterator[Block]:
        """Those with more than so much evidence."""
        scores, lacking = self._scores(state.fit), self._needs.lacking(state.units)
        is_block = (lacking.only == 0) & ~lacking.is_complete & (scores.evidence > least)
        for term in is_block.nonzero()[0].tolist():
            units = [self._needs.unit_at.item(at) for at in lacking.places[:, term].tolist() if at]
            yield Block(tuple(units), scores.evidence[term], scores.gain[term], scores.fall[term])

    def rises(self, state: State) -> dict[int, float]:
        """About how much the loss would rise without each unit that may go, the least first."""
        free = sorted(set(state.units) - self.choices.kept)
        rises = np.log1p(self._needs.totals(state.fit.rises(), free).clip(-0.5))
        return {free[at]: rises.item(at) for at in rises.argsort(kind="stable").tolist()}

    def _scores(self, fit: Fit) -> Scores:
        if self._scored is None or self._scored.fit is not fit:
            self._scored = self._scorer(fit)
        return self._scored
