"""A generalised additive model with interactions: a sum of lookup tables over binned inputs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.templates import balanced
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.binning import COARSE_SHIFT, FINE_MASK

Floats = NDArray[np.float64]

_TABLE_UNIT = 2**12


class Resolution(IntEnum):
    HALVES = 0
    COARSE = 1
    FINE = 2


class Axis(NamedTuple):
    input: int
    resolution: Resolution

    def levels(self, sample: Sample) -> int:
        if self.resolution is Resolution.FINE:
            return int(sample.fine[self.input])
        return int(sample.coarse[self.input]) if self.resolution is Resolution.COARSE else 2

    def ordered_bins(self, sample: Sample) -> int:
        """How many there are, if neighbours can be expected to be alike; otherwise 0."""
        is_ordered = self.resolution is Resolution.FINE and sample.inputs[self.input].is_ordered
        return self.levels(sample) if is_ordered else 0

    def sql(self, sample: Sample) -> str:
        code = sample.engine.functions.item("codes", self.input)
        if self.resolution is Resolution.FINE:
            return f"({code} & {FINE_MASK})"
        if self.resolution is Resolution.COARSE:
            return f"(({code} >> {COARSE_SHIFT}) & 7)"
        return f"(({code} >> {COARSE_SHIFT + 1}) & 1)"


Term = tuple[Axis, ...]
"""The axes of one lookup table. The intercept has none."""

Function = Mapping[Term, Floats]
"""A sum of lookup tables, each by replica, node and cell."""


def cell_count(sample: Sample, term: Term) -> int:
    return math.prod(axis.levels(sample) for axis in term)


def cell_sql(sample: Sample, term: Term) -> str:
    """A row's cell, the last axis changing fastest."""
    if len(term) < 2:
        return term[0].sql(sample) if term else "0"
    return f"({cell_sql(sample, term[:-1])} * {term[-1].levels(sample)} + {term[-1].sql(sample)})"


def functions_sql(sample: Sample, functions: Sequence[Function]) -> tuple[str, list[str]]:
    """One list of all their tables, and SQL for each function over that list, named `tables`.

    A list inside each lookup would be planned item by item, which takes longer than the scan.
    """
    values: list[int] = [0]
    sums = []
    for function in functions:
        lookups = []
        for term, table in function.items():
            index = f"{len(values)} + part * {table.shape[-1]} + {cell_sql(sample, term)}"
            lookups.append(sample.engine.functions.item("tables", index))
            values += np.rint(table.ravel() * _TABLE_UNIT).astype(int).tolist()
        sums.append(f"(cast({balanced(lookups or ['0'], '+')} as double) / {_TABLE_UNIT})")
    return sample.engine.functions.constant_list(values), sums


def combine(*scaled: tuple[Floats | float, Function]) -> Function:
    """A linear combination, whose coefficients may differ by replica and node."""
    total: dict[Term, Floats] = {}
    for coefficient, function in scaled:
        for term, table in function.items():
            total[term] = total.get(term, 0) + np.asarray(coefficient)[..., None] * table
    return total


@dataclass(frozen=True)
class Component:
    """A part of a model that is scaled as one."""

    function: Function
    penalty: Floats
    """By replica and node: the prior's ridge on that scale, which keeps the tables shrunk."""


@dataclass(frozen=True)
class Model:
    intercept: Floats
    """By replica and node."""
    components: Mapping[frozenset[int], Component]
    """By the inputs that brought each in."""
    variance: float = 1
    """Of a numeric target's residuals."""

    @classmethod
    def empty(cls, sample: Sample) -> "Model":
        return cls(np.tile(sample.intercepts, (sample.replicas, 1)), {})

    @property
    def function(self) -> Function:
        """Without the intercept."""
        return combine(*((1.0, each.function) for each in self.components.values()))
