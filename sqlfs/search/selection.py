"""Runs a selection method: the default one, or one that goes by the inconsistency rate alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sqlfs.options import DEFAULT_RETAIN, SelectOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset
from sqlfs.preparation.sample import Sample, draw_sample
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.candidates import Candidates
from sqlfs.search.checked import search_all_rows
from sqlfs.search.forward.choices import UNLIMITED
from sqlfs.search.forward.order import ranked_units
from sqlfs.search.history import History
from sqlfs.search.plan import make_plan
from sqlfs.search.rate.methods import Found, Proof, RateSearches
from sqlfs.search.rule import find_rule
from sqlfs.search.study import Study, gather, study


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

    def run(self, *, explain: bool) -> Outcome:
        """With `explain`, a method that goes by the rate alone has its selection measured too."""
        outcome = self.search(explain=explain)
        self._progress.lift_time_limit()
        return outcome

    def search(self, *, explain: bool) -> Outcome:
        """As `run`, where the time limit goes on."""
        if not self.dataset.usable:
            none = Subset()
            return Outcome(Found(none, none, self.options.allowed_rise, Proof(0, none)), None)
        is_forward = self.options.screen and self.options.method != "lanzi"
        return self._by_forward_selection() if is_forward else self._by_rate(explain)

    def _by_forward_selection(self) -> Outcome:
        plan, rate, options = self.plan, self.rate, self.options
        studied = search_all_rows(self.dataset, plan, self._progress, self._search)
        rule, stopped = studied.rule, studied.stopped
        own = studied.cut.units
        selected = Subset(plan.units.features(own))
        found = (
            rule
            if rule and rule.selected == selected
            else Found(selected, selected, options.allowed_rise)
        )
        if not found.is_proven:
            if options.method == "exact" and stopped == FINISHED and own and not studied.is_limited:
                return Outcome(rate.smallest(own, Subset(own), selected, found.tolerance), studied)
            found = replace(found, proof=None)
        return Outcome(replace(found, stopped=stopped), studied)

    def _search(self, sample: Sample) -> Study:
        plan, rate, rule, stop = self.plan, self.rate, None, Stop()
        candidates, stop.reason = gather(self.dataset, plan, sample, rate.history, self._progress)
        with stop:
            if stop.reason == FINISHED:
                rule = find_rule(candidates, rate, plan, self.options)
        if rule:
            units, stop.reason = plan.units.of(rule.selected), rule.stopped
            studied = stop.anyway(study, candidates.with_table(units), plan, units, rule.is_exact)
        else:
            studied = stop.anyway(study, candidates, plan)
        return replace(studied, stopped=stop.reason, rule=rule)

    def _by_rate(self, explain: bool) -> Outcome:
        plan, rate, stop = replace(self.plan, limit=UNLIMITED), self.rate, Stop()
        found = rate.lanzi() if self.options.method == "lanzi" else None
        if found and not explain:
            return Outcome(found, None)
        # These methods report only their own generations.
        sample = draw_sample(self.dataset, plan.seed)
        candidates, stop.reason = gather(self.dataset, plan, sample, History(), self._progress)
        found = found or self._smallest_of_all(candidates, stop.reason)
        candidates = candidates.with_table(plan.units.of(found.selected)) if explain else candidates
        studied = stop.anyway(study, candidates, plan) if explain else None
        stopped = stop.reason if found.stopped == FINISHED else found.stopped
        return Outcome(replace(found, stopped=stopped), studied)

    def _smallest_of_all(self, candidates: Candidates, stopped: str) -> Found:
        (fitter, path), everything = candidates.pilot, self.rate.everything
        pool, start = ranked_units(fitter, path), Subset(path.first_with(DEFAULT_RETAIN).units)
        if stopped == FINISHED:
            return self.rate.smallest(pool, start, everything, self.options.allowed_rise)
        so_far = self.plan.fitting(unit for unit in pool if unit in start or not start)
        return Found(
            Subset(self.plan.units.features(so_far)), everything, self.options.allowed_rise
        )


def choose_columns(
    dataset: Dataset, options: SelectOptions, progress: Progress
) -> tuple[list[str], str]:
    """The names that `select` would give, and why the search stopped."""
    found = Selector(dataset, options, progress).run(explain=False).found
    return [dataset.usable[feature].name for feature in sorted(found.selected)], found.stopped
