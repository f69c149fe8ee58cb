"""Runs a selection method: the order by gain, then a search over the inconsistency rate."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlfs.errors import named
from sqlfs.measures.conflicts import Conflicts
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.options import SelectOptions, contradiction
from sqlfs.preparation.dataset import Dataset, encode_dataset
from sqlfs.preparation.discretize import Cuts
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.constraint import Constraint
from sqlfs.search.exact import ExactSearch
from sqlfs.search.genesis import TRIALS, Genesis
from sqlfs.search.history import History
from sqlfs.search.ordering import DEFAULT_RETAIN, Ordering, Plan, order_columns
from sqlfs.search.smallest import VISITS, SmallestSearch
from sqlfs.search.units import Units

# Rows times columns: what may be binned and counted beyond the selection itself.
SPARE_CELLS = 1_500_000
_MAX_CANDIDATES = 32
# Of the budget: so little is cheap on any table, and on a small one it is enough.
_MIN_SHARE = 0.02
# Groups this large are not consistent by accident.
_ROWS_PER_GROUP = 10


@dataclass(frozen=True)
class Proof:
    lower_bound: int
    candidates: Subset


@dataclass(frozen=True)
class Outcome:
    selected: Subset
    """Features."""
    ordering: Ordering | None
    """None without a usable column, and where a method that needs none was not asked to explain."""
    baseline: Subset
    """The columns whose inconsistency the selection is held against."""
    proof: Proof | None
    stopped: str


class Selector:
    def __init__(
        self,
        dataset: Dataset,
        options: SelectOptions,
        progress: Progress,
        preferred: Sequence[str] = (),
    ) -> None:
        self.dataset, self.options, self._progress = dataset, options, progress
        self.units = units = Units.with_families(dataset, options.family)
        self.plan = Plan(
            units=units,
            seed=options.seed,
            kept=units.of(dataset.kept),
            preferred=units.of(dataset.features_of(preferred)),
            retain=options.retain,
            max_features=options.max_features,
            balanced=options.class_weight is not None,
        )
        if len(self.plan.fitting(sorted(self.plan.kept))) < len(self.plan.kept):
            raise contradiction(named("max_features"), f"the families of {named('keep')}")
        self._everything = Subset(range(len(dataset.usable)))
        is_small = len(dataset.usable) <= min(
            SPARE_CELLS // dataset.rows.stored, 2 * _MAX_CANDIDATES
        )
        # Cuts are part of the result, at least for whoever chose a way to make them.
        self._bins_everything = is_small or options.discretize != "auto" or options.bins
        self.tolerance = options.allowed_rise
        """The one in effect."""
        self.history = History()
        self.cuts: Cuts = {}
        self._count: Inconsistency | None = None

    def count(self, features: Subset) -> Inconsistency:
        """Counts subsets of these features, which are binned and encoded on first use."""
        if self._count is None or not features <= self._count.encoded.features:
            features = self._everything if self._bins_everything else features
            self.cuts, encoded = encode_dataset(
                self.dataset, self.options, self._progress, features
            )
            self._count = Inconsistency.on(encoded, self.dataset.rows, self.options, self._progress)
        return self._count

    def run(self, *, explain: bool) -> Outcome:
        """With `explain`, a method that does not go by gain has its selection measured by it."""
        everything = self._everything
        if not everything:
            return Outcome(everything, None, everything, Proof(0, everything), FINISHED)
        if self.options.method == "lanzi":
            outcome = self._follow_lanzi(everything)
        elif self.options.screen:
            outcome = self._search_screened(order_columns(self.dataset, self.plan, self._progress))
        else:
            ordering = self._order_freely()
            outcome = self._find_smallest(ordering, ordering.order, everything, self.options.method)
        if explain and (self.options.method == "lanzi" or not self.options.screen):
            ordering = outcome.ordering or self._order_freely()
            ordering = ordering.measured(self.units.of(outcome.selected))
            stopped = ordering.stopped if outcome.stopped == FINISHED else outcome.stopped
            outcome = replace(outcome, ordering=ordering, stopped=stopped)
        self._progress.lift_time_limit()
        return outcome

    def _order_freely(self) -> Ordering:
        return order_columns(self.dataset, replace(self.plan, max_features=None), self._progress)

    def _search_screened(self, ordering: Ordering) -> Outcome:
        """Looks for fewer columns among the cut and its rivals, and takes them if D2 holds."""
        cut = Subset(self.units.features(ordering.selected))
        outcome = Outcome(cut, ordering, cut, None, ordering.stopped)
        if ordering.stopped != FINISHED or not cut or ordering.is_capped:
            return outcome
        spare = min(SPARE_CELLS // self.dataset.rows.stored, _MAX_CANDIDATES)
        pool, baseline = ordering.selected, cut
        rivals = list(dict.fromkeys([*pool, *ordering.forward.order, *ordering.telling]))
        rivals = rivals[: max(spare, len(pool))]
        # Columns that stay on request, or for want of rows, would be the first to go.
        is_free = not (ordering.in_doubt or self.plan.preferred)
        if is_free and (visits := self._visits(ordering.best, cut, rivals)):
            if self._is_rule(cut, Subset(self.units.features(rivals))):
                self.tolerance, baseline = 0.0, Subset(self.units.features(rivals))
            found = self._find_smallest(ordering, rivals, baseline, "ga", visits)
            if found.selected == cut:
                outcome = found
            elif fewer := self._if_as_good(ordering, found.selected):
                outcome, pool = replace(found, ordering=fewer), rivals
            else:
                outcome = replace(outcome, stopped=found.stopped)
        if outcome.proof and outcome.proof.lower_bound == len(outcome.selected):
            return outcome
        if self.options.method != "exact" or outcome.stopped != FINISHED:
            return replace(outcome, proof=None)
        found = self._find_smallest(outcome.ordering or ordering, pool, outcome.baseline, "exact")
        if found.selected == outcome.selected:
            return found
        return replace(found, ordering=ordering.measured(self.units.of(found.selected)))

    def _visits(self, d2: float, cut: Subset, rivals: Sequence[int]) -> float:
        """The genetic search's budget, or 0 if that would not pay for one backward elimination.

        The rate says little about new rows where they are noisy, or each alone in its group.
        """
        stored, features = self.dataset.rows.stored, Subset(self.units.features(rivals))

        def budget(trust: float) -> float:
            visits = max(trust**4, _MIN_SHARE) * VISITS
            return visits if visits >= 2 * len(rivals) * stored else 0

        return budget(d2) and budget(
            d2 * (1 - self.count(features).encoded.count_groups(cut) / stored)
        )

    def _is_rule(self, cut: Subset, rivals: Subset) -> bool:
        """Whether the cut is nearly a rule without noise, and its rivals can complete it."""
        if self.options.tolerance is not None or self.plan.retain or self.plan.max_features:
            return False
        count = self.count(rivals)
        own, least = count([cut, rivals])
        is_populated = count.encoded.count_groups(cut) * _ROWS_PER_GROUP <= self.dataset.rows.count
        return not least and is_populated and own <= count.allowed(1 - DEFAULT_RETAIN)

    def _if_as_good(self, ordering: Ordering, features: Subset) -> Ordering | None:
        """These features measured on held-out rows, if they do as well there as the cut must."""
        units, cut = self.units.of(features), Subset(self.units.features(ordering.selected))
        decisive = {entry.unit for entry in ordering.forward.entries if entry.is_decisive}
        own, before = self.count(features | cut)([features, cut])
        if own > before and decisive - units and self.plan.retain is None:
            return None
        fewer = ordering.measured(units)
        return fewer if fewer.d2 >= (self.plan.retain or DEFAULT_RETAIN) * ordering.best else None

    def _find_smallest(
        self,
        ordering: Ordering,
        pool: Sequence[int],
        baseline: Subset,
        method: str,
        visits: float = VISITS,
    ) -> Outcome:
        """The fewest units of a pool that are as consistent as `baseline`, within the tolerance."""
        options, progress, units = self.options, self._progress, self.units
        if ordering.stopped != FINISHED:
            so_far = units.features(self.plan.fitting(ordering.selected or ordering.order))
            return Outcome(Subset(so_far), ordering, baseline, None, ordering.stopped)
        candidates = Subset(units.features(pool))
        count, start, stop = self.count(candidates), Subset(ordering.selected), Stop()
        progress.report("Searching for the fewest columns", 0.8)
        if len(units.members) < len(units.of_feature):
            count = count.by_units(units.members)
        max_size = len(self.plan.fitting(sorted(pool, key=lambda u: -len(units.members[u]))))
        constraint = Constraint(count, pool, self.plan.kept, 0)
        genetic = SmallestSearch(
            constraint, count, max_size, options.seed, self.history, progress, visits
        )
        prover: SmallestSearch | ExactSearch = genetic
        selected, start_passes = None, True
        with stop:
            allowed = count.allowed(self.tolerance)
            constraint.limit = count.of(units.of(baseline)) + allowed
            start_passes = count.of(start) <= constraint.limit
            selected = genetic.run(start)
            if method == "exact" and prover.lower_bound < len(constraint.best):
                # With a tolerance, any one pair of rows may be merged.
                by_pairs = count.encoded.classes and not allowed
                conflicts = (
                    None if not by_pairs else Conflicts(count.focus(constraint.held), count.weights)
                )
                prover = ExactSearch(
                    constraint, conflicts, prover.lower_bound, options.seed, progress
                )
                prover.run()
        if len(constraint.best) <= max_size:
            selected = constraint.best
        if selected is None or (options.screen and start_passes and len(selected) >= len(start)):
            selected = Subset(self.plan.fitting(ordering.selected))
        # A family counts as one in the search, so its bound is not one on columns.
        proof = Proof(prover.lower_bound, candidates) if len(candidates) == len(pool) else None
        return Outcome(Subset(units.features(selected)), ordering, baseline, proof, stop.reason)

    def _follow_lanzi(self, everything: Subset) -> Outcome:
        units, history, stop = self.units, self.history, Stop()
        count = self.count(everything)

        def rates(subsets: Sequence[Subset]) -> list[float]:
            self._progress.report("Evolving", 0.3 + 0.6 * min(history.evaluations / TRIALS, 1))
            counts = count([Subset(units.features(subset)) for subset in subsets])
            return [count.weights.rate(each) for each in counts]

        pool = sorted(units.members.keys() - self.plan.kept)
        max_size = len(
            self.plan.fitting(sorted(units.members, key=lambda u: -len(units.members[u])))
        )
        genesis = Genesis(pool, self.plan.kept, max_size, random.Random(self.options.seed), history)
        with stop:
            genesis.run(rates)
        # With nothing known yet, all the columns at least lose nothing.
        best = self.plan.fitting([*self.plan.kept, *pool]) if genesis.best is None else genesis.best
        return Outcome(Subset(units.features(best)), None, everything, None, stop.reason)


def choose_columns(
    dataset: Dataset, options: SelectOptions, progress: Progress
) -> tuple[list[str], str]:
    """The names that `select` would give, and why the search stopped."""
    outcome = Selector(dataset, options, progress).run(explain=False)
    return [dataset.usable[feature].name for feature in sorted(outcome.selected)], outcome.stopped
