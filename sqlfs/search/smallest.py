"""Searches for the fewest candidate columns that reach a goal."""

import math
import random
from collections.abc import Sequence
from itertools import combinations

from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import Progress
from sqlfs.search.genetic import Genetic
from sqlfs.search.goal import Goal
from sqlfs.search.history import History

_VISITS = 10_000_000
_PROOF_VISITS = 15_000_000
_MOST_PROOF_SUBSETS = 5000
_MOST_EVALUATIONS = 1500
_FEWEST_EVALUATIONS = 40
_PATIENCE = 12
_GREEDY_LEADS = 64
_MOST_SEARCHED_ROWS = 40_000
_ANCHOR_GROUPS = 4096


class SmallestSearch:
    def __init__(
        self,
        goal: Goal,
        count: Inconsistency,
        max_size: int,
        seed: int,
        history: History,
        progress: Progress,
    ) -> None:
        self._goal, self._count, self._max_size, self._seed = goal, count, max_size, seed
        self._history, self._progress = history, progress
        self._rng = random.Random(seed)
        self.lower_bound = len(goal.held)
        """No passing subset is smaller."""

    def run(self, hint: Subset) -> Subset:
        """A smallest passing subset or, if none fits `max_size`, the best that does fit."""
        goal = self._goal
        if not goal.passes(goal.held):
            self.lower_bound += 1
            self._count.focus(goal.held)
            goal.polish(goal.candidates, spare_last=hint)
        if len(goal.best) > self._max_size:
            capped = self._best_under_cap()
            if not goal.passes(capped):
                return capped
            goal.polish(capped)
        goal.hold_indispensable()
        stored = self._count.focus(goal.held).stored
        if stored > _MOST_SEARCHED_ROWS:
            self._evolve_on_whole_groups(stored)
        else:
            self._evolve(goal, stored)
        self._prove_if_cheap(stored)
        return goal.best

    def _genetic(self, goal: Goal) -> Genetic:
        return Genetic("smallest", goal.free, goal.held, self._max_size, self._rng, self._history)

    def _evolve(self, goal: Goal, stored: int) -> None:
        if goal.best == goal.held:
            return
        unit = max(self._count.weights.total(self._count.encoded.class_counts), 1)
        rows = self._count.encoded.rows

        def cost(subsets: Sequence[Subset]) -> list[float]:
            # A near miss that is one column smaller ranks just behind the subsets that pass.
            return [
                goal.merit(subset) + (1 + math.log2(1 + over * rows / unit) if over else 0)
                for subset, over in zip(subsets, goal.excess(subsets), strict=True)
            ]

        seeds = [goal.best]
        if len(goal.best - goal.held) * min(len(goal.free), _GREEDY_LEADS) * stored <= _VISITS:
            seeds.append(goal.polish(self._add_greedily(goal, len(goal.candidates))))
        self._genetic(goal).evolve(cost, seeds, _evaluations(stored), _PATIENCE)
        goal.polish(goal.best)

    def _add_greedily(self, goal: Goal, most: int) -> Subset:
        subset = goal.held
        while len(subset) < most and not goal.passes(subset):
            larger = [subset | {f} for f in goal.free if f not in subset][:_GREEDY_LEADS]
            excess = goal.excess(larger)
            subset = larger[excess.index(min(excess))]
        return subset

    def _evolve_on_whole_groups(self, stored: int) -> None:
        """Evolves on a sample of whole groups, and lets all rows mend what it finds.

        A sample of rows would not do: the fewer the rows, the fewer columns make them consistent.
        """
        goal, weights = self._goal, self._count.weights
        mixed, anchor = self._count.focus(goal.held), goal.held
        for feature in goal.free:
            if feature in goal.best and mixed.groups(anchor) < _ANCHOR_GROUPS:
                anchor |= {feature}
        if anchor == goal.best:
            return
        share = _MOST_SEARCHED_ROWS / stored
        with mixed.sample_groups(anchor, share, self._seed) as sample:
            count = Inconsistency(sample, weights, self._progress)
            allowed = goal.limit - self._count.of(goal.candidates)
            limit = max(count.of(goal.candidates) + int(allowed * share), count.of(goal.best))
            estimate = Goal(count, goal.ranked, anchor, limit)
            estimate.passes(goal.best)
            self._evolve(estimate, count.focus(anchor).stored)
        if estimate.best != goal.best:
            goal.polish(goal.candidates, spare_last=estimate.best)

    def _best_under_cap(self) -> Subset:
        goal = self._goal
        rate = self._count.weights.rate
        rows = self._count.encoded.rows

        def cost(subsets: Sequence[Subset]) -> list[float]:
            behind = self._max_size + 1
            return [
                behind + rate(over) * rows + goal.merit(subset) / behind
                if over
                else goal.merit(subset)
                for subset, over in zip(subsets, goal.excess(subsets), strict=True)
            ]

        room = self._max_size - len(goal.held)
        seeds = [goal.held.union(goal.free[:room]), self._add_greedily(goal, self._max_size)]
        stored = self._count.focus(goal.held).stored
        return self._genetic(goal).evolve(cost, seeds, _evaluations(stored), _PATIENCE)

    def _prove_if_cheap(self, stored: int) -> None:
        """If no subset with one column less passes, no smaller one can."""
        goal = self._goal
        most = min(_PROOF_VISITS // max(stored, 1), _MOST_PROOF_SUBSETS)
        while (extra := len(goal.best) - len(goal.held) - 1) >= 0:
            if math.comb(len(goal.free), extra) > max(most, 1):
                self.lower_bound = len(goal.held) + 1
                return
            if all(goal.excess([goal.held.union(each) for each in combinations(goal.free, extra)])):
                break
            goal.polish(goal.best)
        self.lower_bound = len(goal.best)


def _evaluations(stored: int) -> int:
    return max(_FEWEST_EVALUATIONS, min(_VISITS // max(stored, 1), _MOST_EVALUATIONS))
