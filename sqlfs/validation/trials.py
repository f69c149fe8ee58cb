"""Paired comparisons of some columns with all of them, by one judge on the same folds."""

import math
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
ByFold = Sequence[Collection[str]]
"""The columns of each of the first folds."""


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
        self._tried: dict[tuple[int, frozenset[str]], Fold] = {}

    def loss(self, columns: ByFold, metric: str) -> Loss:
        folds = self._folds(columns), self._folds([self.sample.names] * len(columns))
        figures = [(getattr(a, metric), getattr(b, metric)) for a, b in zip(*folds, strict=True)]
        # A fold whose test rows have one class has no AUC.
        if not (known := [pair for pair in figures if None not in pair]):
            raise DataError(f"{named('max_loss')}: no held-out rows have two classes for an AUC.")
        gaps = [one - other if metric == "mae" else other - one for one, other in known]
        high = interval(gaps, tested_ratio(self.splits), 0.9)[1] if any(gaps) else 0
        own, whole = map(fmean, zip(*known, strict=True))
        return Loss(own, whole, gaps, math.inf if high is None else high)

    def _folds(self, columns: ByFold) -> list[Fold]:
        keys = [(at, frozenset(own) & {*self.sample.names}) for at, own in enumerate(columns)]
        if new := [key for key in keys if key not in self._tried]:
            self._progress.check_time()
            self._progress.report(f"Judging {len(new[0][1]):,} columns", 0.9)
        started = {key: self._start(partial(self._try, *key)) for key in new}
        # From the last, which other threads reach last.
        self._tried |= {key: started[key]()[0] for key in reversed(new)}
        return [self._tried[key] for key in keys]

    def _try(self, fold: int, names: frozenset[str]) -> tuple[Fold, Mask]:
        given = self.sample.examples(names), self.sample.shares, self.splits[fold]
        return try_columns(*given, self.judge, self.seed + fold)
