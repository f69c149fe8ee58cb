"""Repeats a selection, from the profile on, inside one training set."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlfs.api.rank import rank_features
from sqlfs.api.select import run_search
from sqlfs.measures.merit import measure_merit
from sqlfs.options import ColumnOptions, CountOptions, MeritOptions, SearchOptions
from sqlfs.preparation.dataset import Dataset, encode_dataset, prepare
from sqlfs.preparation.profile import NUMERIC
from sqlfs.progress import INTERRUPTED, Progress
from sqlfs.results.features import SELECTED
from sqlfs.validation.splits import Split


@dataclass(frozen=True)
class NestedSelection:
    whole: Dataset
    counting: CountOptions
    search: SearchOptions
    merit: MeritOptions | None
    """If given, columns are ranked and not searched."""
    tops: Sequence[int]

    def __call__(self, split: Split) -> dict[str, list[str]]:
        """The columns of each variant."""
        variants: dict[str, int | None] = {f"top {top}": top for top in self.tops}
        if len(variants) < 2:
            variants = {"selected": next(iter(self.tops), None)}
        kept = [self.whole.usable[feature].name for feature in self.whole.kept]
        if not split.can_learn:
            return dict.fromkeys(variants, kept)
        engine = self.whole.rows.engine
        with engine.scratch():
            dataset = prepare(engine, split.training_table, self._columns(split, kept))
            if self.merit is None:
                return {"selected": self._search(dataset)}
            merits = measure_merit(dataset, self.merit, Progress())
            _pass_on_interrupt(merits.stopped)
        return {
            name: [f.name for f in rank_features(dataset, merits, top) if f.status == SELECTED]
            for name, top in variants.items()
        }

    def _columns(self, split: Split, kept: list[str]) -> ColumnOptions:
        """Each column keeps the kind that the classifier knows it by."""
        present = {column.name for column in split.training_table.columns}
        kinds = {each.name: each.kind for each in self.whole.profiles if each.name in present}
        target = self.whole.roles.target.name
        return ColumnOptions(
            target,
            keep=tuple(kept),
            nominal=(target, *(name for name, kind in kinds.items() if kind != NUMERIC)),
            numeric=tuple(name for name, kind in kinds.items() if kind == NUMERIC),
        )

    def _search(self, dataset: Dataset) -> list[str]:
        progress = Progress(seconds=self.search.time_limit)
        _, encoded = encode_dataset(dataset, self.counting, progress)
        outcome = run_search(dataset, encoded, self.counting, self.search, progress, explore=False)
        _pass_on_interrupt(outcome.stopped)
        return [dataset.usable[feature].name for feature in outcome.selected]


def _pass_on_interrupt(stopped: str | None) -> None:
    """Some folds of ten are no result."""
    if stopped == INTERRUPTED:
        raise KeyboardInterrupt
