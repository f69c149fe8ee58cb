"""Filter methods: each orders the columns, and one rule selects from any such order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

from sqlfs.errors import DataError, named
from sqlfs.measures.merit import Dependence, Merits, measure_merit
from sqlfs.options import RankingOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import GLANCE, Sample, draw_sample
from sqlfs.preparation.sample.dependence import possible_keys
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED, Feature
from sqlfs.search.checked import search_all_rows
from sqlfs.search.form import form_of
from sqlfs.search.forward.order import ranked_units
from sqlfs.search.history import History
from sqlfs.search.plan import Plan
from sqlfs.search.study import Study, gather, study
from sqlfs.search.units import Units

_MIN_GROUPS = 20
"""With fewer groups, even a column that decides the class would hardly beat chance."""


@dataclass(frozen=True)
class Ranked:
    dataset: Dataset
    features: list[Feature]
    """The usable columns, the best first, selected or dropped by the method's own rule."""
    sampled_rows: int
    stopped: str
    warnings: list[str]
    study: Study | None = None
    """The forward selection, if any, which gives the reasons and the held-out curve."""

    def columns(self, top: int | None) -> tuple[Feature, ...]:
        """Every column with its rank, and its status after `keep` and `top`."""
        kept = {self.dataset.usable[index].name for index in self.dataset.kept}
        others = [each.name for each in self.features if each.name not in kept]
        first = set(others[: (top or 0) - len(kept)])

        def decided(feature: Feature) -> Feature:
            if feature.status == SKIPPED or feature.gain is not None:
                return feature
            if feature.name in kept:
                return replace(feature, status=SELECTED, reason="kept on request")
            if top is None:
                return feature
            if feature.name in first:
                return replace(feature, status=SELECTED, reason=f"among the top {top}")
            return replace(feature, status=DROPPED, reason=f"not among the top {top}")

        ranked = [replace(decided(each), rank=rank) for rank, each in enumerate(self.features, 1)]
        profiles = self.dataset.profiles
        skipped = [Feature(p.name, p.kind, SKIPPED, p.skipped) for p in profiles if p.skipped]
        return (*ranked, *skipped)


def rank_by_gain(dataset: Dataset, options: RankingOptions, progress: Progress) -> Ranked:
    if not dataset.usable:
        return Ranked(dataset, [], dataset.rows.count, FINISHED, [])
    units = Units.with_families(dataset, ())
    plan = Plan(
        units=units,
        seed=options.seed,
        kept=dataset.kept,
        resamples=options.resamples,
        form=form_of(dataset, options),
    )

    def search(sample: Sample) -> Study:
        stop = Stop()
        candidates, stop.reason = gather(dataset, plan, sample, History(), progress)
        return replace(stop.anyway(study, candidates, plan), stopped=stop.reason)

    found = search_all_rows(dataset, plan, progress, search)
    stopped = found.stopped
    profiles, selected = dataset.usable, found.cut.units
    features = [
        Feature(profiles[at].name, profiles[at].kind, SELECTED if at in selected else DROPPED, "")
        for at in ranked_units(found.assessment.fitter, found.assessment.path, selected)
    ]
    warnings = [f"The run stopped early ({stopped}): this is the order so far."]
    rows = (found.first or found).candidates.design.rows.sample.rows
    return Ranked(dataset, features, rows, stopped, warnings * (stopped != FINISHED), found)


def rank_by_merit(dataset: Dataset, options: RankingOptions, progress: Progress) -> Ranked:
    dependence, warnings = _find_dependence(dataset, options)
    merits = measure_merit(dataset, options, progress, dependence)
    key = merits.merit if merits.score is None else merits.score
    thresholds = merits.threshold or [fmean(key or [0])] * len(key)
    why_in, why_out = "beyond chance", "too small to tell from chance"
    if merits.threshold is None:
        why_in, why_out = "above the average", "not above the average"
    features = [
        Feature(
            name=dataset.usable[index].name,
            kind=dataset.usable[index].kind,
            status=SELECTED if key[index] > thresholds[index] else DROPPED,
            reason=f"its merit is {why_in if key[index] > thresholds[index] else why_out}",
            merit=merits.merit[index],
            score=merits.score[index] if merits.score else None,
            standard_error=merits.standard_error[index] if merits.standard_error else None,
            chance_score=merits.threshold[index] if merits.threshold else None,
        )
        for index in sorted(range(len(key)), key=lambda index: -key[index])
    ]
    warnings += _merit_warnings(dataset, merits)
    is_forced = options.top or dataset.kept
    if features and not is_forced and all(each.status == DROPPED for each in features):
        warnings.append(
            f"No column was selected: each merit is {why_out}. Merit misses weak effects, so the "
            f"columns may still be of use: try {named('method', 'gain')}, or take the first few "
            f"with {named('top')}."
        )
    return Ranked(dataset, features, merits.query_rows, merits.stopped or FINISHED, warnings)


def _find_dependence(dataset: Dataset, options: RankingOptions) -> tuple[Dependence, list[str]]:
    rows, group = dataset.rows, dataset.roles.group
    if options.raw or not dataset.usable:
        return Dependence(), []
    if group:
        # A row without a group is one of its own.
        counted = ["count(distinct {0}) + count(*) - count({0})"]
        [(groups,)] = rows.aggregate([rows.engine.as_text(group)], counted)
        if groups < _MIN_GROUPS:
            raise DataError(
                f"Merit's score takes one row of each group, and {groups} groups are too few. "
                f"Use {named('method', 'gain')}, or a {named('group')} with more values."
            )
        return Dependence(group), [f"Scores rest on one row of each of the {groups:,} groups."]
    # A small sample is enough to find copies. Detecting a group column takes the full one.
    sample = draw_sample(dataset, options.seed, None if possible_keys(dataset) else GLANCE)
    return Dependence(sample.group, sample.copies), list(sample.warnings)


def _merit_warnings(dataset: Dataset, merits: Merits) -> list[str]:
    rows, warnings = dataset.rows, []
    if dataset.number:
        warnings.append(
            f"Merit needs classes, so {dataset.roles.target.name!r} was cut at its quantiles into "
            f"{len(rows.class_names)}. {named('target_bins')} sets how many, and "
            f"{named('method', 'gain')} takes the numbers as they are."
        )
    looked = f"{merits.query_rows:,} of the {rows.count:,} rows looked for neighbours"
    if merits.searched_rows < rows.count:
        looked += f", among only {merits.searched_rows:,}, which makes merits too low"
    if merits.stopped:
        warnings.append(f"The run stopped early ({merits.stopped}): {looked}.")
    elif merits.query_rows < rows.count:
        every = named("sample", "all")
        warnings.append(f"Merits are estimates: a sample of {looked}. {every} uses every row.")
    return warnings


RANKERS: dict[str, Callable[[Dataset, RankingOptions, Progress], Ranked]] = {
    "gain": rank_by_gain,
    "merit": rank_by_merit,
}
