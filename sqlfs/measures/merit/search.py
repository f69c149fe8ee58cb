"""Searches for neighbours a block of query points at a time, so that it can stop early."""

import math
import time

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.measures.merit.neighbours import find_neighbours, sum_distances, sum_merit
from sqlfs.measures.merit.points import Points, Totals, totals_below
from sqlfs.measures.merit.scaling import column_names
from sqlfs.progress import OutOfTimeError

_MIN_BLOCK_SIZE = 64
_MAX_RANKINGS = 20_000
"""Caps a block's query points times permutations. Each keeps its k nearest in memory."""

# In units of the engine's rows_per_statement. On DuckDB, 1,000 take a second or two.
_MAX_PAIRS = 25
"""Bounds a block's memory when nearly all its pairs are tied."""
_FIRST_DIFFERENCES, _FIRST_IF_TIMED = 1000, 80
"""The first block's pairs times columns, without a time limit and with one."""


class Search:
    """Ids are in random order, so the blocks done so far are a fair sample."""

    def __init__(self, points: Points, *, with_merit: bool) -> None:
        self.points, self._with_merit = points, with_merit
        self.merit: Floats = np.zeros(())
        self.distances: Floats = np.zeros(())
        self.end = 0
        """The first id that the sums leave out."""
        self._seconds_per_point = 0.0

    @property
    def share_done(self) -> float:
        return self.end / self.points.totals.query_points

    def done(self) -> Totals:
        return totals_below(self.points.engine, self.points.table, self.end)

    def add_block(self, seconds_left: float) -> None:
        points, started = self.points, time.monotonic()
        ids = range(self.end, self.end + self._block_size(seconds_left))
        with points.engine.scratch():
            neighbours = find_neighbours(points, ids)
            if self._with_merit:
                self.merit = self.merit + sum_merit(points, neighbours)
            if len(points.permutations) > 1:
                self.distances = self.distances + sum_distances(points, neighbours)
        self.end, self._seconds_per_point = ids.stop, (time.monotonic() - started) / len(ids)

    def _block_size(self, seconds_left: float) -> int:
        """Large blocks are faster, since a pair of points within one is measured only once.

        The first is small enough to give an estimate soon, and the others to end in time.
        """
        points, left = self.points, self.points.totals.query_points - self.end
        budget = points.engine.rows_per_statement / points.totals.points
        size = min(_MAX_PAIRS * budget, _MAX_RANKINGS / len(points.permutations))
        if not self.end:
            first = _FIRST_DIFFERENCES if seconds_left == math.inf else _FIRST_IF_TIMED
            size = min(size, first * budget / len(column_names(points.dimensions)))
        elif seconds_left < self._seconds_per_point * min(_MIN_BLOCK_SIZE, left):
            raise OutOfTimeError
        else:
            size = min(size, seconds_left / max(self._seconds_per_point, 1e-9))
        return math.ceil(left / math.ceil(left / max(_MIN_BLOCK_SIZE, size)))
