"""Repeats a selection, from the profile on, inside one training set."""

from dataclasses import replace
from typing import Any

from sqlfs.arrays import Mask
from sqlfs.engines.table import Table, unused_name
from sqlfs.errors import named
from sqlfs.options import SEARCH_METHODS, RankingOptions, SourceOptions, ValidateOptions
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.preparation.profile import NOMINAL
from sqlfs.progress import FINISHED, INTERRUPTED, Progress
from sqlfs.results.features import SELECTED
from sqlfs.search.ranking import RANKERS
from sqlfs.search.selection import choose_columns
from sqlfs.sources.opening import open_source
from sqlfs.validation.local_sample import LocalSample
from sqlfs.validation.outcomes import Counts


class NestedSelection:
    """The sample is in memory already, so this runs in a local DuckDB, whatever the source."""

    def __init__(self, whole: Dataset, sample: LocalSample, options: ValidateOptions) -> None:
        self.stopped = FINISHED
        self._rows, self._frame = sample.rows, sample.frame()
        self._kept = [whole.usable[index].name for index in whole.kept]
        self._tops: dict[str, int | None] = {f"top {top}": top for top in options.tops}
        if len(self._tops) < 2:
            self._tops = {"selected": next(iter(options.tops), None)}
        roles = {
            "target": sample.rows.labels if sample.rows.n_classes else sample.rows.targets,
            "weight": sample.rows.unequal_weights,
            "group": sample.rows.clusters if sample.is_grouped else None,
            "order_by": sample.times,
        }
        if isinstance(sample.rows, Counts):
            roles[sample.rows.role] = sample.rows.companion
        changes: dict[str, Any] = {role: self._add(role, each) for role, each in roles.items()}
        # A group was looked for in the whole sample, and nominal values are mere codes here.
        changes["group"] = changes["group"] or False
        nominal = [profile.name for profile in sample.profiles if profile.kind == NOMINAL]
        # A pattern may match only columns that were left out.
        features, fetched = Table("", whole.roles.features), set(sample.names)

        def is_fetched(pattern: str, option: str) -> bool:
            return any(each.name in fetched for each in features.matching(pattern, named(option)))

        cost = {k: amount for k, amount in (options.cost or {}).items() if is_fetched(k, "cost")}
        self._options = replace(
            options,
            **changes,
            task=whole.rows.task,
            keep=self._kept,
            # Each column keeps the kind that the judge knows it by.
            nominal=nominal,
            numeric=[name for name in sample.names if name not in nominal],
            family=[pattern for pattern in options.family if is_fetched(pattern, "family")],
            cost=cost or None,
            budget=options.budget if cost else None,
            count=None,
            exclude=(),
            exclude_like=(),
            target_bins=None,
        )

    def __call__(self, train: Mask) -> dict[str, list[str]]:
        """The columns of each variant."""
        options, rows = self._options, self._rows.take(train)
        if not rows.values.size or not rows.varies:
            return dict.fromkeys(self._tops, self._kept)
        # Training rows of a single time or group leave none to hold out by it.
        frame = self._frame[train]
        for role in ("group", "order_by"):
            if (name := getattr(options, role)) and frame[name].nunique() < 2:
                options = replace(options, **{role: None})  # type: ignore[arg-type]
        limits = SourceOptions(threads=options.threads, memory_limit=options.memory_limit)
        with open_source(frame, limits, None) as half:
            progress = Progress(seconds=options.time_limit)
            dataset = prepare(half.engine, half.table, options)
            if options.method in SEARCH_METHODS:
                names, stopped = choose_columns(dataset, options, progress)
                chosen = {"selected": list(names)}
            else:
                ranking = RankingOptions.of(options, top=max(options.tops, default=None))
                ranked = RANKERS[ranking.method](dataset, ranking, progress)
                stopped = ranked.stopped
                chosen = {
                    name: [each.name for each in ranked.columns(top) if each.status == SELECTED]
                    for name, top in self._tops.items()
                }
        if stopped == INTERRUPTED:
            # Some folds of ten are no result.
            raise KeyboardInterrupt
        if stopped != FINISHED:
            self.stopped = stopped
        return chosen

    def _add(self, role: str, values: Any) -> str | None:
        """Adds a column under a name that none of the user's has."""
        if values is None:
            return None
        role = unused_name(role, map(str, self._frame))
        self._frame = self._frame.assign(**{role: values})
        return role
