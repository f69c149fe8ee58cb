"""Paired comparisons of some columns with all of them, by one judge on the same folds."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Mask
from sqlfs.errors import DataError, named
from sqlfs.progress import Progress
from sqlfs.results.validation import Fold
from sqlfs.validation.judges import Judge, Prediction
from sqlfs.validation.local_sample import LocalSample
from sqlfs.validation.scoring import measure
from sqlfs.validation.significance import interval
from sqlfs.validation.splits import TrainTest, tested_ratio

Waiting = Callable[[], tuple[Fold, Mask]]
"""Gives the result of `try_columns`, once there is one."""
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


@dataclass(frozen=True)
class Trials:
    sample: LocalSample
    splits: Sequence[TrainTest]
    judge: Judge
    seed: int
    start: Callable[[Waiting], Waiting]
    """Begins a job, perhaps in another thread."""
    progress: Progress
    begun: dict[tuple[int, frozenset[str]], Waiting] = field(default_factory=dict)

    def begin(self, fold: int, names: Collection[str]) -> Waiting:
        """The same columns are tried only once in a fold."""
        if (key := (fold, frozenset(names))) not in self.begun:
            given = self.sample, key[1], self.splits[fold], self.judge, self.seed + fold
            self.begun[key] = cache(self.start(partial(try_columns, *given)))
        return self.begun[key]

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
        if new := [key for key in keys if key not in self.begun]:
            self.progress.check_time()
            self.progress.report(f"Judging {len(new[0][1]):,} columns", 0.9)
        waiting = [self.begin(*key) for key in keys]
        # From the last, which other threads reach last.
        return [wait()[0] for wait in reversed(waiting)][::-1]


def try_columns(
    sample: LocalSample, names: Collection[str], split: TrainTest, judge: Judge, seed: int
) -> tuple[Fold, Mask]:
    """The figures of some columns, and which test rows they got right."""
    examples, drawn = sample.examples(names), sample.shares
    train, test = examples.take(split.train), examples.take(split.test)
    if examples.values.size and train.varies:
        prediction = judge(train, test.values, seed)
    else:
        prediction = Prediction(np.tile(train.floor, (len(test), 1)), nodes=1)
    floor, estimates, votes = train.floor, prediction.estimates, prediction.votes
    if train.n_classes:
        # A class that the model ruled out or never saw must cost much, but not infinitely much.
        is_unseen = np.bincount(train.labels, minlength=train.n_classes) == 0
        least = np.where(is_unseen, floor, floor / (len(train) + 1))
        floor, estimates = (_restored(each, drawn) for each in (floor, estimates.clip(least)))
        test = replace(test, weights=test.weights / drawn[test.labels])
    is_distorted = np.ptp(drawn) > 0
    guesses = (estimates if votes is None or is_distorted else votes).argmax(axis=1)
    figures: dict[str, Any] = measure(test, estimates, guesses, floor)
    columns = [name for name in sample.names if name in names]
    return Fold(0, "", nodes=prediction.nodes, columns=columns, **figures), guesses == test.targets


def _restored(shares: Floats, drawn: Floats) -> Floats:
    """Prior correction: class shares as in the table, from a sample that favours rare classes."""
    odds = shares / drawn
    odds /= odds.sum(axis=-1, keepdims=True)
    return odds
