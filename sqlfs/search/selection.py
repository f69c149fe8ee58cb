"""Runs a selection method: the default one, or one that goes by the inconsistency rate alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlfs.options import DEFAULT_RETAIN, SelectOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.candidates import Candidates
from sqlfs.search.forward.choices import UNLIMITED
from sqlfs.search.forward.order import ranked_units
from sqlfs.search.forward.path import critical_evidence
from sqlfs.search.history import History
from sqlfs.search.plan import make_plan
from sqlfs.search.rate.methods import SPARE_CELLS, Found, Proof, RateSearches
from sqlfs.search.study import Study, gather, study

# The search for a rule looks among at most so many columns that tell.
_MAX_RIVALS = 32
# Groups this large are not consistent by accident.
_ROWS_PER_GROUP = 10
# Columns nearly fix the target if they leave at most this share of its inconsistency.
_NEARLY_FIXED = 0.02


class Outcome(NamedTuple):
    found: Found
    study: Study | None
    """None without a usable column, and where a method that needs none was not asked to explain."""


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
        self.rate = RateSearches(dataset, self.plan, options, progress)
        self._spare = min(SPARE_CELLS // dataset.rows.stored, _MAX_RIVALS)

    def run(self, *, explain: bool) -> Outcome:
        """With `explain`, a method that goes by the rate alone has its selection measured too."""
        if not self.dataset.usable:
            none = Subset()
            return Outcome(Found(none, none, self.options.allowed_rise, Proof(0, none)), None)
        is_forward = self.options.screen and self.options.method != "lanzi"
        outcome = self._by_forward_selection() if is_forward else self._by_rate(explain)
        self._progress.lift_time_limit()
        return outcome

    def _by_forward_selection(self) -> Outcome:
        plan, rate, rule, stop = self.plan, self.rate, None, Stop()
        candidates, stop.reason = gather(self.dataset, plan, rate.history, self._progress)
        with stop:
            rule = self._find_rule(candidates) if stop.reason == FINISHED else None
        units, is_exact = (
            plan.units.of(rule.selected if rule else ()),
            rule is not None and rule.is_exact,
        )
        studied = study(candidates.with_table(units), plan, units, is_exact=is_exact)
        selected = Subset(plan.units.features(own := studied.cut.units))
        stopped = rule.stopped if rule else stop.reason
        found = Found(selected, selected, self.options.allowed_rise, None, stopped)
        found = rule if rule and rule.selected == selected else found
        if found.is_proven:
            return Outcome(found, studied)
        if self._is_exact and stopped == FINISHED and own and not studied.is_limited:
            proof = rate.smallest(own, Subset(own), selected, found.tolerance, exact=True)
            return Outcome(proof, studied)
        return Outcome(replace(found, proof=None), studied)

    def _by_rate(self, explain: bool) -> Outcome:
        plan, rate, candidates = replace(self.plan, limit=UNLIMITED), self.rate, None
        found = rate.lanzi() if self.options.method == "lanzi" else None
        if found and not explain:
            return Outcome(found, None)
        # These methods report only their own generations.
        candidates, stopped = gather(self.dataset, plan, History(), self._progress)
        if found is None:
            pool, start = ranked_units(*candidates.pilot), self._start(candidates)
            tolerance = self.options.allowed_rise
            if stopped == FINISHED:
                found = rate.smallest(pool, start, rate.everything, tolerance, exact=self._is_exact)
            else:
                so_far = self.plan.fitting(unit for unit in pool if unit in start or not start)
                found = Found(Subset(plan.units.features(so_far)), rate.everything, tolerance)
        found = replace(found, stopped=stopped) if found.stopped == FINISHED else found
        units = plan.units.of(found.selected)
        return Outcome(found, study(candidates.with_table(units), plan) if explain else None)

    @property
    def _is_exact(self) -> bool:
        return self.options.method == "exact"

    def _start(self, candidates: Candidates) -> Subset:
        return Subset(candidates.pilot[1].first_with(DEFAULT_RETAIN).units)

    def _find_rule(self, candidates: Candidates) -> Found | None:
        """The fewest columns that are as consistent as the pilot search's, if that means much.

        The rate says little about new rows where they are noisy, or few to a group.
        """
        if self.dataset.rows.companion:
            return None
        plan, (fitter, path), fit = self.plan, candidates.pilot, candidates.fit
        start, tolerance = self._start(candidates), self.options.tolerance
        baseline, count = Subset(plan.units.features(start)), self.rate.count
        is_bound = plan.preferred or plan.purchases or candidates.design.rows.by_time
        if is_bound or not 0 < len(baseline) <= min(self._spare, plan.limit.size):
            return None
        if tolerance is None and (
            2 * fit.error > fit.moments.scatter.trace()
            or count(baseline).encoded.count_groups(baseline) * _ROWS_PER_GROUP
            > self.dataset.rows.count
        ):
            return None
        critical = critical_evidence(path.peak, len(fitter.choices.unit_of))
        ranked = ranked_units(fitter, path, start)
        pool = [unit for unit in ranked if unit in start or path.peak[unit] > critical][
            : self._spare
        ]
        if tolerance is None:
            rivals, (own, most) = (
                Subset(plan.units.features(pool)),
                count(baseline)([baseline, Subset()]),
            )
            # Where the columns nearly fix the target, any that tell may complete the rule.
            if not plan.retain and own <= _NEARLY_FIXED * most and not count(rivals).of(rivals):
                found = self.rate.smallest(pool, start, rivals, 0.0, exact=self._is_exact)
                return replace(found, is_exact=True)
            pool = pool[: len(start)]
        return self.rate.smallest(
            pool, start, baseline, self.options.allowed_rise, exact=self._is_exact
        )


def choose_columns(
    dataset: Dataset, options: SelectOptions, progress: Progress
) -> tuple[list[str], str]:
    """The names that `select` would give, and why the search stopped."""
    found = Selector(dataset, options, progress).run(explain=False).found
    return [dataset.usable[feature].name for feature in sorted(found.selected)], found.stopped
