"""Paired comparisons of some columns with all of them, by one judge on the same folds."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from statistics import fmean
from typing import NamedTuple

from sqlfs.arrays import Mask
from sqlfs.errors import DataError, named
from sqlfs.progress import Progress
from sqlfs.results.validation import Fold
from sqlfs.validation.folds import try_columns
from sqlfs.validation.judges import Judge
from sqlfs.validation.local_sample import LocalSample
from sqlfs.validation.significance import interval
from sqlfs.validation.splits import TrainTest, tested_ratio

Start = Callable[[Callable[[], tuple[Fold, Mask]]], Callable[[], tuple[Fold, Mask]]]
"""Begins a job, perhaps in another thread, and gives a function that waits for its result."""


class Loss(NamedTuple):
    """Of one metric, against all columns."""

    own: float
    whole: float
    gaps: list[float]
    """By fold: how much worse the columns do."""
    high: float
    """With 95% confidence, the mean gap is no larger."""

    @property
    def mean(self) -> float:
        return fmean(self.gaps)


class Trials:
    def __init__(
        self,
        sample: LocalSample,
        splits: Sequence[TrainTest],
        judge: Judge,
        seed: int,
        start: Start,
        progress: Progress,
    ) -> None:
        self.sample, self.splits, self.judge, self.seed = sample, splits, judge, seed
        self._start, self._progress = start, progress
        self._tried: dict[frozenset[str], list[Fold]] = {}

    def loss(self, names: Collection[str], metric: str, folds: int | None = None) -> Loss:
        """On the first few folds, or on all."""
        count = min(folds or len(self.splits), len(self.splits))
        pairs = zip(self._folds(names, count), self._folds(self.sample.names, count), strict=True)
        figures = [(getattr(one, metric), getattr(other, metric)) for one, other in pairs]
        # A fold whose test rows have one class has no AUC.
        if not (known := [pair for pair in figures if None not in pair]):
            raise DataError(f"{named('max_loss')}: no held-out rows have two classes for an AUC.")
        gaps = [one - other if metric == "mae" else other - one for one, other in known]
        high = interval(gaps, tested_ratio(self.splits), 0.9)[1]
        own, whole = map(fmean, zip(*known, strict=True))
        is_all = set(names) >= set(self.sample.names)
        return Loss(own, whole, gaps, 0 if is_all else float("inf") if high is None else high)

    def _folds(self, names: Collection[str], count: int) -> list[Fold]:
        known = self._tried.setdefault(frozenset(names).intersection(self.sample.names), [])
        if len(known) < count:
            self._progress.check_time()
            self._progress.report(f"Judging {len(names):,} columns", 0.9)
            given = self.sample.examples(names), self.sample.shares
            started = [
                self._start(
                    partial(try_columns, *given, self.splits[at], self.judge, self.seed + at)
                )
                for at in range(len(known), count)
            ]
            # From the last, which other threads reach last.
            known += [wait()[0] for wait in reversed(started)][::-1]
        return known[:count]
