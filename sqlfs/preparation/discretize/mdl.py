"""Fayyad and Irani's discretiser: cuts each span where that leaves the least class entropy."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sqlfs.engines.templates import double, values_list
from sqlfs.preparation.discretize.cells import Cells, Counted, Cuts

_STEPS_PER_BIT = 2**24
# Values times classes. So few are searched in memory faster than a window query is planned.
_FEW_CELLS = 2_000_000

_Span = tuple[int, float, float]
"""A feature, and its least and greatest value."""


class _Side(NamedTuple):
    rows: float
    classes: int
    steps: float

    @property
    def bits(self) -> float:
        return self.steps / _STEPS_PER_BIT

    @property
    def code_length(self) -> float:
        return self.classes * self.bits / self.rows


def mdl_cuts(cells: Cells, margin: float = 0, least_gain: float = 0) -> Cuts:
    """A column's first cut must save `margin` more bits than it costs, later ones `least_gain`."""
    spans = [(feature, -math.inf, math.inf) for feature in cells.features]
    gaps, needed, slack = [], 0.0, 2 * cells.classes + 2
    best_gaps = partial(_best_by_query, cells)
    if cells.values * cells.classes <= _FEW_CELLS:
        best_gaps = partial(_best_in_memory, dict(cells.fetch()))
    while spans:
        halves = []
        for span, below, above, *counts in best_gaps(spans, slack):
            feature, low, high = spans[span]
            left, right = _Side(*counts[:3]), _Side(*counts[3:6])
            whole = _Side(left.rows + right.rows, *counts[6:])
            gain = whole.bits - left.bits - right.bits
            if whole.classes > 1 and gain > max(_cost(whole, left, right) + margin, needed):
                gaps.append((feature, below, above))
                halves += [(feature, low, below), (feature, above, high)]
        spans, margin, needed = halves, 0, least_gain
    return cells.cuts(cells.features, gaps)


def _best_by_query(cells: Cells, spans: Sequence[_Span], slack: int) -> Iterator[Sequence[Any]]:
    listed = ((at, each, double(low), double(high)) for at, (each, low, high) in enumerate(spans))
    statement = cells.engine.sql(
        "preparation/least_entropy_cuts",
        cells=cells.table,
        spans=values_list(listed),
        scale=double(_STEPS_PER_BIT),
        slack=slack,
    )
    yield from cells.engine.rows(statement)


def _best_in_memory(
    counted: dict[int, Counted], spans: Sequence[_Span], slack: int
) -> Iterator[Sequence[Any]]:
    """The rows that sql/preparation/least_entropy_cuts.sql gives."""
    for at, (feature, low, high) in enumerate(spans):
        values, counts = counted[feature]
        own = slice(values.searchsorted(low), values.searchsorted(high, "right"))
        if len(values := values[own]) > 1:
            left = counts[:, own].cumsum(1)
            sides = np.array([left, left[:, -1:] - left])
            rows, classes = sides.sum(1), np.count_nonzero(sides, axis=1)
            bits = rows * np.log2(rows.clip(1)) - (sides * np.log2(sides.clip(1))).sum(1)
            steps = bits * _STEPS_PER_BIT
            both = steps[:, :-1].sum(0)
            gap = np.argmax(both <= both.min() + slack)
            figures = [each[side, gap].item() for side in (0, 1) for each in (rows, classes, steps)]
            whole = classes[0, -1].item(), steps[0, -1].item()
            yield at, *values[gap : gap + 2].tolist(), *figures, *whole


def _cost(whole: _Side, left: _Side, right: _Side) -> float:
    """The bits that it takes to describe a cut."""
    position, classes = math.log2(whole.rows - 1), math.log2(3**whole.classes - 2)
    return position + classes - whole.code_length + left.code_length + right.code_length
