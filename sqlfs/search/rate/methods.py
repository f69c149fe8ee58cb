"""Runs the searches over the inconsistency rate on a table's units."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from sqlfs.measures.conflicts import Conflicts
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.options import SelectOptions
from sqlfs.preparation.dataset import Dataset, encode_dataset
from sqlfs.preparation.discretize import Cuts
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.history import History
from sqlfs.search.plan import Plan
from sqlfs.search.rate.constraint import Constraint
from sqlfs.search.rate.exact import ExactSearch
from sqlfs.search.rate.genesis import TRIALS, Genesis
from sqlfs.search.rate.smallest import SmallestSearch

SPARE_CELLS = 1_500_000
"""Up to so many rows times columns, subsets besides the selection are binned and counted too."""


@dataclass(frozen=True)
class Proof:
    lower_bound: int
    candidates: Subset


@dataclass(frozen=True)
class Found:
    """Its subsets are of features."""

    selected: Subset
    baseline: Subset
    """The columns whose inconsistency the selection is held against."""
    tolerance: float
    proof: Proof | None = None
    stopped: str = FINISHED
    is_exact: bool = False
    """Whether it was sought as a rule without exception."""

    @property
    def is_proven(self) -> bool:
        return self.proof is not None and self.proof.lower_bound == len(self.selected)


class RateSearches:
    def __init__(
        self, dataset: Dataset, plan: Plan, options: SelectOptions, progress: Progress
    ) -> None:
        self.dataset, self._plan, self._options, self._progress = dataset, plan, options, progress
        self.everything = Subset(range(len(dataset.usable)))
        self.history = History()
        self.cuts: Cuts = {}
        self._count: Inconsistency | None = None

    def count(self, features: Subset) -> Inconsistency:
        """Counts subsets of these features, which are binned and encoded on first use."""
        dataset, options, progress = self.dataset, self._options, self._progress
        if self._count is None or not features <= self._count.encoded.features:
            # Cuts are part of the result for whoever chose a way to make them.
            features = self.everything if options.discretize != "auto" or options.bins else features
            self.cuts, encoded = encode_dataset(dataset, options, progress, features)
            self._count = Inconsistency.on(encoded, dataset.rows, options, progress)
        return self._count

    def smallest(
        self, pool: Sequence[int], start: Subset, baseline: Subset, tolerance: float
    ) -> Found:
        """The fewest units of a pool, the strongest first, that are as consistent as the features
        of `baseline`. The search begins with the units of `start`."""
        plan, progress, units, stop = self._plan, self._progress, self._plan.units, Stop()
        candidates = Subset(units.features(pool))
        count = self.count(candidates)
        progress.report("Searching for the fewest columns", 0.7)
        if len(units.members) < len(units.of_feature):
            count = count.by_units(units.members)
        most, constraint = self._most_units(pool), Constraint(count, pool, plan.kept, 0)
        genetic = SmallestSearch(constraint, count, most, plan.seed, self.history, progress)
        selected = Subset(plan.fitting(unit for unit in pool if unit in start))
        with stop:
            allowed = count.allowed(tolerance)
            constraint.limit = count.of(units.of(baseline)) + allowed
            selected = genetic.run(start)
            if self._options.method == "exact" and constraint.lower_bound < len(constraint.best):
                # With a tolerance, any one pair of rows may be merged.
                conflicts = None
                if count.encoded.classes and not allowed:
                    conflicts = Conflicts(count.focus(constraint.held), count.weights)
                ExactSearch(constraint, conflicts, plan.seed, progress).run()
        selected = constraint.best if len(constraint.best) <= most else selected
        # The search counts a family as one, so its lower bound says nothing about columns.
        proof = Proof(constraint.lower_bound, candidates) if len(candidates) == len(pool) else None
        return Found(Subset(units.features(selected)), baseline, tolerance, proof, stop.reason)

    def lanzi(self) -> Found:
        plan, units, stop = self._plan, self._plan.units, Stop()
        count = self.count(self.everything)

        def rates(subsets: Sequence[Subset]) -> list[float]:
            done = min(self.history.evaluations / TRIALS, 1)
            self._progress.report("Evolving", 0.3 + 0.6 * done)
            counts = count([Subset(units.features(subset)) for subset in subsets])
            return [count.weights.rate(each) for each in counts]

        pool, most = sorted(units.members.keys() - plan.kept), self._most_units([*units.members])
        genesis = Genesis(pool, plan.kept, most, random.Random(plan.seed), self.history)
        with stop:
            genesis.run(rates)
        # With nothing known yet, all the columns at least lose nothing.
        best = plan.fitting([*plan.kept, *pool]) if genesis.best is None else genesis.best
        return Found(Subset(units.features(best)), self.everything, 0.0, None, stop.reason)

    def _most_units(self, pool: Sequence[int]) -> int:
        """How many fit within the limit, whichever they are."""
        members = self._plan.units.members
        return len(self._plan.fitting(sorted(pool, key=lambda unit: -len(members[unit]))))
