"""Repeats a selection, from the profile on, inside one training set."""

from dataclasses import dataclass

from sqlfs.options import SEARCH_METHODS, ColumnOptions, RankingOptions, ValidateOptions
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.preparation.profile import NUMERIC
from sqlfs.progress import INTERRUPTED, Progress
from sqlfs.results.features import SELECTED
from sqlfs.search.ranking import RANKERS
from sqlfs.search.selection import choose_columns
from sqlfs.validation.splits import TrainTest


@dataclass(frozen=True)
class NestedSelection:
    whole: Dataset
    options: ValidateOptions

    def __call__(self, split: TrainTest) -> dict[str, list[str]]:
        """The columns of each variant."""
        variants: dict[str, int | None] = {f"top {top}": top for top in self.options.tops}
        if len(variants) < 2:
            variants = {"selected": next(iter(self.options.tops), None)}
        kept = [self.whole.usable[feature].name for feature in self.whole.kept]
        if not split.can_learn:
            return dict.fromkeys(variants, kept)
        engine = self.whole.rows.engine
        with engine.scratch():
            dataset = prepare(engine, split.training_table, self._columns(split, kept))
            if self.options.method in SEARCH_METHODS:
                return {"selected": self._search(dataset)}
            ranking = RankingOptions.of(self.options, top=None)
            ranked = RANKERS[ranking.method](dataset, ranking, Progress(seconds=ranking.time_limit))
            _pass_on_interrupt(ranked.stopped)
        return {
            name: [f.name for f in ranked.columns(top) if f.status == SELECTED]
            for name, top in variants.items()
        }

    def _columns(self, split: TrainTest, kept: list[str]) -> ColumnOptions:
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
        names, stopped = choose_columns(
            dataset, self.options, Progress(seconds=self.options.time_limit)
        )
        _pass_on_interrupt(stopped)
        return names


def _pass_on_interrupt(stopped: str | None) -> None:
    """Some folds of ten are no result."""
    if stopped == INTERRUPTED:
        raise KeyboardInterrupt
