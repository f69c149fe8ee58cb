"""Splits for validation: 5x2 stratified halves, or an expanding window in time."""

from dataclasses import dataclass

import numpy as np

from sqlfs.engines.templates import comma_list, seeded_hash
from sqlfs.options import SourceOptions
from sqlfs.sources.opening import open_source
from sqlfs.validation.examples import Examples, Floats, Mask, quantile_of

_REPEATS = 5
_TENTHS_TESTED = range(5, 10)


@dataclass(frozen=True)
class TrainTest:
    train: Mask
    test: Mask


def halves(rows: Examples, seed: int) -> list[TrainTest]:
    """Five splits of the units, each used both ways."""
    import pandas as pd

    frame = pd.DataFrame({"unit": rows.units, "stratum": rows.strata})
    with open_source(frame, SourceOptions(), None) as local:
        engine = local.engine
        parts = comma_list(
            engine.sql("validation/half", hash=seeded_hash(["unit"], _REPEATS * seed + n), repeat=n)
            for n in range(_REPEATS)
        )
        dealt = engine.arrays(
            engine.sql("validation/halves", rows=local.table.relation, halves=parts)
        )
    unit_of = np.unique(rows.units, return_inverse=True)[1]
    return [
        TrainTest(part[unit_of] == half, part[unit_of] != half)
        for part in dealt.values()
        for half in (0, 1)
    ]


def steps_in_time(times: Floats) -> list[TrainTest]:
    """Each tenth of the later half is predicted from all that came before it."""
    tenths = quantile_of(times, 10)
    return [TrainTest(tenths < n, tenths == n) for n in _TENTHS_TESTED if (tenths == n).any()]
