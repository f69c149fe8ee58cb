"""Surrogate columns: those that predict another's bin, by Cohen's kappa over pairs of rows."""

import math
from collections.abc import Sequence

import numpy as np

from sqlfs.engines.templates import double
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.binning import COARSE_SHIFT, FINE_MASK, INPUT_SHIFT

# Two normal columns reach this at a correlation of about 0.95.
_MIN_KAPPA = 0.6
_VISITS = 1_000_000
_MIN_ROWS, _MAX_ROWS = 100, 2000
_MIN_PAIRS = 50


def find_substitutes(sample: Sample, inputs: Sequence[int]) -> dict[int, list[int]]:
    """For each of some inputs, the others that could stand in for it, the closest first."""
    if not inputs:
        return {}
    functions = sample.engine.functions
    rows = min(max(_VISITS // (len(inputs) * len(sample.inputs)), _MIN_ROWS), _MAX_ROWS)
    code = functions.item("codes", functions.lookup(inputs, "asked"))
    is_ordered = functions.lookup([int(sample.inputs[i].is_ordered) for i in inputs], "asked")
    found = sample.engine.arrays(
        sample.engine.sql(
            "gain/agreement",
            table=sample.table,
            share=double(rows / sample.pieces),
            count=len(inputs),
            level=f"case when {is_ordered} = 1 then {code} >> {COARSE_SHIFT} else {code} end",
            codes=functions.unnest("codes"),
            shift=INPUT_SHIFT,
            mask=(2**62 - 2**INPUT_SHIFT) | FINE_MASK,
        )
    )
    kappa = np.full((len(inputs), len(sample.inputs)), -math.inf)
    agreement = found["agreeing"] / np.maximum(found["pairs"], _MIN_PAIRS)
    kappa[found["asked"], found["input"]] = (agreement - found["chance"]) / (
        1 - found["chance"] + 1e-9
    )
    return {
        index: [
            int(i)
            for i in np.argsort(-row.round(9), kind="stable")
            if row[i] > _MIN_KAPPA and i != index
        ]
        for index, row in zip(inputs, kappa, strict=True)
    }
