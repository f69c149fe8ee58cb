"""Quantile binning of a drawn sample, into one list of codes for each pattern."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.base import Engine
from sqlfs.engines.templates import double, union_all
from sqlfs.preparation.sample.inputs import Input

COARSE_SHIFT, INPUT_SHIFT = 20, 23
"""A code holds an input's index, its coarse bin and its fine bin, from the high bits down."""
FINE_MASK = 2**COARSE_SHIFT - 1
ORDERED_BINS, COARSE_BINS = 33, 5
"""At most, with the bin of missing values."""

# Columns that depend on each other repeat more often than independent ones, but not this much.
_MAX_NATURAL_EXCESS = 1000


@dataclass(frozen=True)
class Binned:
    table: str
    bins: dict[bool, str]
    """The work tables of each value's bins, by whether their inputs are ordered."""
    fine: NDArray[np.int64]
    """For each input, how many codes it may have at that resolution."""
    coarse: NDArray[np.int64]
    agreement: NDArray[np.float64]
    """The chance that two rows share an input's fine bin."""


def bin_inputs(
    engine: Engine, drawn: str, inputs: Sequence[Input], rows: int, *, may_be_copies: bool
) -> Binned:
    """`rows` is how many the sample stands for."""
    ordered = sum(each.is_ordered for each in inputs)
    bins, coded = {}, []
    for items, query, first, count in [
        ("numbers", "sample/number_bins", 0, ordered),
        ("texts", "sample/text_bins", ordered, len(inputs) - ordered),
    ]:
        if not count:
            continue
        unnested = engine.functions.unnest_indexed(items)
        entries = engine.sql(
            "sample/entries", drawn=drawn, items=unnested, first=first, inputs=count
        )
        bins[items == "numbers"] = table = engine.materialize(
            engine.sql(query, entries=entries, last=FINE_MASK)
        )
        units = {"coarse_unit": 2**COARSE_SHIFT, "input_unit": 2**INPUT_SHIFT}
        coded.append(engine.sql("sample/coded", entries=entries, bins=table, **units))
    each_bin = union_all(
        [f"select input, fine, coarse, weight from {table}" for table in bins.values()]
    )
    levels = engine.arrays(engine.sql("sample/levels", bins=each_bin))
    log_threshold = len(inputs) * math.log(levels["weight"][0]) - math.log(
        rows * _MAX_NATURAL_EXCESS
    )
    table = engine.materialize(
        engine.sql(
            "sample/evidence",
            drawn=drawn,
            codes=engine.sql("sample/codes", coded=union_all(coded)),
            log_threshold=double(log_threshold if may_be_copies else -math.inf),
        )
    )
    return Binned(table, bins, levels["fine"], levels["coarse"], levels["agreement"].round(9))
