"""Memetic search for the minimum consistent subset: evolution, then backward elimination."""

import math
import random
from collections.abc import Sequence
from itertools import combinations

from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import Progress
from sqlfs.search.genetic import Genetic
from sqlfs.search.history import Cost, History
from sqlfs.search.rate.constraint import Constraint

_VISITS = 10_000_000
"""The budget of work: the subsets that are counted, times the rows that each count visits."""
_MAX_PROOF_SUBSETS = 5000
_MAX_EVALUATIONS = 1500
_MIN_EVALUATIONS = 40
_PATIENCE = 12
_SHORTLIST = 64
_MAX_SEARCHED_ROWS = 40_000
_ANCHOR_GROUPS = 4096


class SmallestSearch:
    def __init__(
        self,
        constraint: Constraint,
        count: Inconsistency,
        max_size: int,
        seed: int,
        history: History,
        progress: Progress,
    ) -> None:
        self._constraint, self._count, self._max_size = constraint, count, max_size
        self._history, self._progress = history, progress
        self._seed, self._rng = seed, random.Random(seed)

    def run(self, hint: Subset) -> Subset:
        """A smallest passing subset or, if none fits `max_size`, the best that does fit."""
        constraint = self._constraint
        if constraint.candidates <= hint:
            # Nearly always each of these is needed, which one batch of counts shows.
            constraint.hold_indispensable()
        if not constraint.passes(constraint.held):
            constraint.lower_bound += 1
            self._count.focus(constraint.held)
            constraint.eliminate(constraint.candidates, spare_last=hint)
        if len(constraint.best) > self._max_size:
            capped = self._best_under_cap()
            if not constraint.passes(capped):
                return capped
            constraint.eliminate(capped)
        constraint.hold_indispensable()
        stored = self._count.focus(constraint.held).stored
        if stored > _MAX_SEARCHED_ROWS:
            self._evolve_on_whole_groups(stored)
        else:
            self._evolve(constraint, stored)
        self._prove_if_cheap(stored)
        return constraint.best

    def _breed(self, constraint: Constraint, cost: Cost, seeds: list[Subset], rows: int) -> Subset:
        """The more `rows` a count visits, the fewer subsets are tried."""
        evaluations = max(_MIN_EVALUATIONS, min(int(_VISITS / max(rows, 1)), _MAX_EVALUATIONS))
        free, held = constraint.free, constraint.held
        genetic = Genetic("smallest", free, held, self._max_size, self._rng, self._history)
        return genetic.evolve(cost, seeds, evaluations, _PATIENCE)

    def _evolve(self, constraint: Constraint, stored: int) -> None:
        total, rows = self._count.weights.total, self._count.weights.row_count

        def cost(subsets: Sequence[Subset]) -> list[float]:
            # A near miss that is one column smaller ranks just behind the subsets that pass.
            return [
                constraint.cost(subset) + (1 + math.log2(1 + over * rows / total) if over else 0)
                for subset, over in zip(subsets, constraint.excess(subsets), strict=True)
            ]

        seeds = [constraint.best]
        trials = len(constraint.best - constraint.held) * min(len(constraint.free), _SHORTLIST)
        if trials * stored <= _VISITS:
            greedy = self._add_greedily(constraint, len(constraint.candidates))
            seeds.append(constraint.eliminate(greedy))
        self._breed(constraint, cost, seeds, stored)
        constraint.eliminate(constraint.best)

    def _add_greedily(self, constraint: Constraint, most: int) -> Subset:
        subset = constraint.held
        while len(subset) < most and not constraint.passes(subset):
            larger = [subset | {f} for f in constraint.free if f not in subset][:_SHORTLIST]
            excess = constraint.excess(larger)
            subset = larger[excess.index(min(excess))]
        return subset

    def _evolve_on_whole_groups(self, stored: int) -> None:
        """Evolves on a sample of whole groups, and lets all rows mend what it finds.

        A sample of rows would not do: the fewer the rows, the fewer columns make them consistent.
        """
        constraint, weights = self._constraint, self._count.weights
        mixed, anchor = self._count.focus(constraint.held), constraint.held
        for feature in constraint.free:
            if feature in constraint.best and mixed.groups(anchor) < _ANCHOR_GROUPS:
                anchor |= {feature}
        if anchor == constraint.best:
            return
        share = _MAX_SEARCHED_ROWS / stored
        with mixed.engine.scratch():
            sample = mixed.sample_groups(anchor, share, self._seed)
            count = Inconsistency(sample, weights, self._progress)
            allowed = int((constraint.limit - self._count.of(constraint.candidates)) * share)
            limit = max(count.of(constraint.candidates) + allowed, count.of(constraint.best))
            estimate = Constraint(count, constraint.ranked, anchor, limit)
            estimate.passes(constraint.best)
            self._evolve(estimate, count.focus(anchor).stored)
        if estimate.best != constraint.best:
            constraint.eliminate(constraint.candidates, spare_last=estimate.best)

    def _best_under_cap(self) -> Subset:
        constraint, weights = self._constraint, self._count.weights

        def cost(subsets: Sequence[Subset]) -> list[float]:
            behind = self._max_size + 1
            return [
                behind + weights.rate(over) * weights.row_count + constraint.cost(subset) / behind
                if over
                else constraint.cost(subset)
                for subset, over in zip(subsets, constraint.excess(subsets), strict=True)
            ]

        room = self._max_size - len(constraint.held)
        strongest = constraint.held.union(constraint.free[:room])
        seeds = [strongest, self._add_greedily(constraint, self._max_size)]
        return self._breed(constraint, cost, seeds, self._count.focus(constraint.held).stored)

    def _prove_if_cheap(self, stored: int) -> None:
        """If no subset with one column less passes, no smaller one can."""
        constraint = self._constraint
        most = min(1.5 * _VISITS / max(stored, 1), _MAX_PROOF_SUBSETS)
        while (extra := len(constraint.best) - len(constraint.held) - 1) >= 0:
            if math.comb(len(constraint.free), extra) > max(most, 1):
                constraint.lower_bound = len(constraint.held) + 1
                return
            smaller = [constraint.held.union(each) for each in combinations(constraint.free, extra)]
            if all(constraint.excess(smaller)):
                break
            constraint.eliminate(constraint.best)
        constraint.lower_bound = len(constraint.best)
