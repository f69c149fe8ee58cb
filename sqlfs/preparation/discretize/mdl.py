"""Fayyad and Irani's discretiser: one statement finds the best cut of every open span."""

import math
from typing import NamedTuple

from sqlfs.engines.templates import double, values_list
from sqlfs.preparation.discretize.cells import Cells, Cuts

_UNITS_PER_BIT = 2**24


class _Side(NamedTuple):
    rows: int
    classes: int
    units: int

    @property
    def bits(self) -> float:
        return self.units / _UNITS_PER_BIT

    @property
    def code_length(self) -> float:
        return self.classes * self.bits / self.rows


def mdl_cuts(cells: Cells, margin: float = 0, least_gain: float = 0) -> Cuts:
    """A column's first cut must save `margin` more bits than it costs, later ones `least_gain`."""
    spans = [(feature, -math.inf, math.inf) for feature in cells.features]
    gaps = []
    needed = 0.0
    while spans:
        statement = cells.engine.sql(
            "preparation/least_entropy_cuts",
            cells=cells.table,
            spans=values_list(
                (span, feature, double(low), double(high))
                for span, (feature, low, high) in enumerate(spans)
            ),
            scale=double(_UNITS_PER_BIT),
            slack=2 * cells.classes + 2,
        )
        halves = []
        for span, below, above, *counts in cells.engine.rows(statement):
            feature, low, high = spans[span]
            left, right = _Side(*counts[:3]), _Side(*counts[3:6])
            whole = _Side(left.rows + right.rows, *counts[6:])
            gain = whole.bits - left.bits - right.bits
            if whole.classes > 1 and gain > max(_cost(whole, left, right) + margin, needed):
                gaps.append((feature, below, above))
                halves += [(feature, low, below), (feature, above, high)]
        spans, margin, needed = halves, 0, least_gain
    return cells.cuts(cells.features, gaps)


def _cost(whole: _Side, left: _Side, right: _Side) -> float:
    """The bits that it takes to describe a cut."""
    position, classes = math.log2(whole.rows - 1), math.log2(3**whole.classes - 2)
    return position + classes - whole.code_length + left.code_length + right.code_length
