"""Filter methods: each orders the columns, and one rule selects from any such order."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean

from sqlfs.errors import named
from sqlfs.measures.merit import measure_merit
from sqlfs.options import RankingOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.progress import FINISHED, Progress
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED, Feature
from sqlfs.search.ordering import Ordering, Plan, order_columns
from sqlfs.search.units import Units


@dataclass(frozen=True)
class Ranked:
    dataset: Dataset
    features: list[Feature]
    """The usable columns, the best first, selected or dropped by the method's own rule."""
    sampled_rows: int
    stopped: str
    warnings: list[str]
    ordering: Ordering | None = None
    """Of forward selection, from which the reasons and the held-out curve follow."""

    def columns(self, top: int | None) -> tuple[Feature, ...]:
        """Every column with its rank, once `keep` and `top` have had their say."""
        kept = {self.dataset.usable[index].name for index in self.dataset.kept}
        others = [each.name for each in self.features if each.name not in kept]
        first = set(others[: (top or 0) - len(kept)])

        def decided(feature: Feature) -> Feature:
            if feature.name in kept:
                return replace(feature, status=SELECTED, reason="kept on request")
            if top is None:
                return feature
            if feature.name in first:
                return replace(feature, status=SELECTED, reason=f"among the top {top}")
            return replace(feature, status=DROPPED, reason=f"not among the top {top}")

        return (
            *(replace(decided(each), rank=rank) for rank, each in enumerate(self.features, 1)),
            *(
                Feature(p.name, p.kind, SKIPPED, p.skipped)
                for p in self.dataset.profiles
                if p.skipped
            ),
        )


def rank_by_gain(dataset: Dataset, options: RankingOptions, progress: Progress) -> Ranked:
    if not dataset.usable:
        return Ranked(dataset, [], dataset.rows.count, FINISHED, [])
    plan = Plan(units=Units.with_families(dataset, ()), seed=options.seed, kept=dataset.kept)
    ordering = order_columns(dataset, plan, progress)
    profiles, selected = dataset.usable, set(ordering.selected)
    features = [
        Feature(profiles[at].name, profiles[at].kind, SELECTED if at in selected else DROPPED, "")
        for at in ordering.order
    ]
    warnings = [f"The run stopped early ({ordering.stopped}): this is the order so far."]
    is_whole = ordering.stopped == FINISHED
    rows = min(ordering.sample.rows, dataset.rows.count)
    return Ranked(dataset, features, rows, ordering.stopped, [] if is_whole else warnings, ordering)


def rank_by_merit(dataset: Dataset, options: RankingOptions, progress: Progress) -> Ranked:
    merits = measure_merit(dataset, options, progress)
    key = merits.merit if merits.score is None else merits.score
    thresholds = merits.threshold or [fmean(key or [0])] * len(key)
    why_in, why_out = "beyond chance", "no more than chance gives"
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
    sampled, warnings = merits.query_rows, []
    looked = f"{sampled:,} of the {dataset.rows.count:,} rows looked for neighbours"
    if merits.stopped:
        warnings = [f"The run stopped early ({merits.stopped}): {looked}."]
    elif sampled < dataset.rows.count:
        every = named("sample", "all")
        warnings = [f"Merits are estimates: a sample of {looked}. {every} uses every row."]
    return Ranked(dataset, features, sampled, merits.stopped or FINISHED, warnings)


RANKERS: dict[str, Callable[[Dataset, RankingOptions, Progress], Ranked]] = {
    "gain": rank_by_gain,
    "merit": rank_by_merit,
}
