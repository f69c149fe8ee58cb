"""Splits for validation: 5x2 stratified halves, or an expanding window in time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sqlfs.arrays import Floats, Mask
from sqlfs.preparation.sample.folds import deal, periods
from sqlfs.validation.examples import Examples

_REPEATS = 5
_TENTHS_TESTED = range(5, 10)


@dataclass(frozen=True)
class TrainTest:
    train: Mask
    test: Mask


def halves(rows: Examples, seed: int) -> list[TrainTest]:
    """Five splits of the clusters, each used both ways."""
    rng = np.random.default_rng(seed)
    parts = [deal(rows.clusters, rows.strata, 2, rng) for _ in range(_REPEATS)]
    return [TrainTest(part == half, part != half) for part in parts for half in (0, 1)]


def steps_in_time(times: Floats) -> list[TrainTest]:
    """Each tenth of the later half is predicted from all that came before it."""
    tenths = periods(times, 10)
    return [TrainTest(tenths < n, tenths == n) for n in _TENTHS_TESTED if (tenths == n).any()]


def tested_ratio(splits: Sequence[TrainTest]) -> float:
    """Test rows over training rows."""
    return float(sum(s.test.sum() for s in splits) / sum(s.train.sum() for s in splits))
