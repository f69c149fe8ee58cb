"""Runs a selection method: the order by gain, then a search over the inconsistency rate."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from sqlfs.errors import OptionError, named
from sqlfs.measures.conflicts import Conflicts
from sqlfs.measures.inconsistency import Inconsistency
from sqlfs.options import SelectOptions, contradiction
from sqlfs.preparation.dataset import Dataset, encode_dataset
from sqlfs.preparation.discretize import Cuts
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.constraint import Constraint
from sqlfs.search.cut import DEFAULT_RETAIN, Plan
from sqlfs.search.exact import ExactSearch
from sqlfs.search.genesis import TRIALS, Genesis
from sqlfs.search.history import History
from sqlfs.search.smallest import SmallestSearch
from sqlfs.search.study import Study
from sqlfs.search.units import Units, matching
from sqlfs.search.worth import ranked_units

# Up to so many rows times columns, subsets besides the selection are binned and counted too.
SPARE_CELLS = 1_500_000
_MAX_RIVALS = 32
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
    study: Study | None
    """None without a usable column, and where a method that needs none was not asked to explain."""
    baseline: Subset
    """The columns whose inconsistency the selection is held against."""
    proof: Proof | None
    stopped: str


def make_plan(dataset: Dataset, options: SelectOptions, preferred: Sequence[str]) -> Plan:
    units = Units.with_families(dataset, [matching(dataset, p, "family") for p in options.family])
    costs = options.cost or {}
    purchases = {pattern: matching(dataset, pattern, "cost") for pattern in costs}
    for (one, its), (other, others) in combinations(purchases.items(), 2):
        if shared := dataset.names_of(its & others):
            raise OptionError(
                f"{named('cost')}: {one!r} and {other!r} both match {shared[0]!r}. Drop one."
            )
    plan = Plan(
        units=units,
        seed=options.seed,
        kept=units.of(dataset.kept),
        preferred=units.of(dataset.features_of(preferred)),
        retain=options.retain,
        max_features=options.max_features,
        balanced=options.class_weight is not None,
        resamples=options.resamples,
        purchases={purchases[pattern]: cost for pattern, cost in costs.items()},
        budget=options.budget,
    )
    if plan.balanced and dataset.number:
        raise contradiction(named("class_weight"), "a numeric target, which has no classes")
    if plan.budget is not None and (plan.cost(units.features(plan.kept)) or 0) > plan.budget + 1e-9:
        raise contradiction(named("budget"), f"the cost of {named('keep')}")
    if len(plan.fitting(sorted(plan.kept))) < len(plan.kept):
        raise contradiction(named("max_features"), f"the families of {named('keep')}")
    return plan


class Selector:
    def __init__(
        self,
        dataset: Dataset,
        options: SelectOptions,
        progress: Progress,
        preferred: Sequence[str] = (),
    ) -> None:
        self.dataset, self.options, self._progress = dataset, options, progress
        self.plan = make_plan(dataset, options, preferred)
        self.units, self._everything = self.plan.units, Subset(range(len(dataset.usable)))
        # Cuts are part of the result for whoever chose a way to make them.
        self._bins_everything = options.discretize != "auto" or options.bins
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
        """With `explain`, a method that goes by the rate alone has its selection measured too."""
        everything, options = self._everything, self.options
        if not everything:
            return Outcome(everything, None, everything, Proof(0, everything), FINISHED)
        if options.method == "lanzi":
            outcome = self._follow_lanzi(everything)
        elif options.screen:
            outcome = self._search_screened(self._study(self.plan))
        else:
            study = self._study(replace(self.plan, max_features=None))
            outcome = self._find_smallest(study, ranked_units(study), everything, options.method)
        if explain and (options.method == "lanzi" or not options.screen):
            study = outcome.study or self._study(replace(self.plan, max_features=None))
            study.add_rule(self.units.of(outcome.selected))
            stopped = study.stopped if outcome.stopped == FINISHED else outcome.stopped
            outcome = replace(outcome, study=study, stopped=stopped)
        self._progress.lift_time_limit()
        return outcome

    def _study(self, plan: Plan) -> Study:
        # The paper's search and the unscreened one report only their own generations.
        is_own = self.options.screen and self.options.method != "lanzi"
        self._progress.report("Sampling", 0.15)
        return Study(self.dataset, plan).run(self.history if is_own else History(), self._progress)

    def _search_screened(self, study: Study) -> Outcome:
        """The cut's columns or, if the rate can be trusted, fewer that are as consistent."""
        cut, options, pool = (
            Subset(self.units.features(study.selected)),
            self.options,
            study.selected,
        )
        outcome = Outcome(cut, study, cut, None, study.stopped)
        is_bound = (
            self.plan.preferred
            or options.cost
            or (study.rows.by_time and options.method != "exact")
        )
        if study.stopped != FINISHED or not cut or study.is_capped or is_bound:
            return outcome
        spare = min(SPARE_CELLS // self.dataset.rows.stored, _MAX_RIVALS)
        if len(cut) <= spare and (options.tolerance is not None or self._is_trusted(study, cut)):
            telling = study.telling.union(pool)
            rivals = [unit for unit in ranked_units(study) if unit in telling][:spare]
            candidates = Subset(self.units.features(rivals))
            if is_rule := self._is_rule(cut, candidates):
                self.tolerance = 0.0
            pool = rivals if is_rule or options.tolerance is not None else pool
            found = self._find_smallest(study, pool, candidates if is_rule else cut, "ga")
            if found.selected == cut or self._holds_up(study, found.selected, is_rule):
                outcome = found
            else:
                outcome, pool = replace(outcome, stopped=found.stopped), study.selected
                self.tolerance = options.allowed_rise
        is_proven = outcome.proof and outcome.proof.lower_bound == len(outcome.selected)
        if options.method == "exact" and not is_proven and outcome.stopped == FINISHED:
            return self._find_smallest(study, pool, outcome.baseline, "exact")
        return outcome if is_proven else replace(outcome, proof=None)

    def _is_trusted(self, study: Study, cut: Subset) -> bool:
        """The rate says little about new rows where they are noisy, or few to a group."""
        most = self.dataset.rows.count / _ROWS_PER_GROUP
        return study.best > 1 / 2 and self.count(cut).encoded.count_groups(cut) <= most

    def _is_rule(self, cut: Subset, rivals: Subset) -> bool:
        """Whether the cut's columns nearly fix the target, and all that tell fix it wholly."""
        if self.options.tolerance is not None or self.plan.retain or self.plan.max_features:
            return False
        own, most = self.count(cut)([cut, Subset()])
        return own <= (1 - DEFAULT_RETAIN) * 2 * most and not self.count(rivals).of(rivals)

    def _holds_up(self, study: Study, features: Subset, is_rule: bool) -> bool:
        """Whether these features do as well on held-out rows as the cut must."""
        units, decisive = self.units.of(features), study.search.whole.path.decisive
        if not units or (
            not (is_rule or self.plan.retain) and (decisive & {*study.selected}) - units
        ):
            return False
        study.add_rule(units)
        [own] = study.search.judged([study.search.state_of(sorted(units))])
        return own.steady >= (self.plan.retain or DEFAULT_RETAIN) * study.best

    def _find_smallest(
        self,
        study: Study,
        pool: Sequence[int],
        baseline: Subset,
        method: str,
    ) -> Outcome:
        """The fewest units of a pool that are as consistent as `baseline`, within the tolerance."""
        options, progress, units = self.options, self._progress, self.units
        if study.stopped != FINISHED:
            so_far = units.features(self.plan.fitting(study.selected or pool))
            return Outcome(Subset(so_far), study, baseline, None, study.stopped)
        candidates = Subset(units.features(pool))
        count, start, stop = self.count(candidates), Subset(study.selected), Stop()
        progress.report("Searching for the fewest columns", 0.8)
        if len(units.members) < len(units.of_feature):
            count = count.by_units(units.members)
        max_size = len(self.plan.fitting(sorted(pool, key=lambda u: -len(units.members[u]))))
        constraint = Constraint(count, pool, self.plan.kept, 0)
        genetic = SmallestSearch(constraint, count, max_size, options.seed, self.history, progress)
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
            selected = Subset(self.plan.fitting(study.selected))
        # The search counts a family as one, so its lower bound says nothing about columns.
        proof = Proof(prover.lower_bound, candidates) if len(candidates) == len(pool) else None
        return Outcome(Subset(units.features(selected)), study, baseline, proof, stop.reason)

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
