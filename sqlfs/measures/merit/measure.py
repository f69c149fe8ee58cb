"""Contextual merit as an anytime algorithm: a random block of query points at a time."""

import math
from dataclasses import dataclass

import numpy as np

from sqlfs.measures.merit.neighbours import Sums, find_neighbours, sum_distances, sum_merit
from sqlfs.measures.merit.points import Points, build_points, totals_below
from sqlfs.measures.merit.scaling import column_names
from sqlfs.measures.merit.significance import score_beyond_chance
from sqlfs.options import MeritOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.progress import INTERRUPTED, TIME_LIMIT, Progress

_MIN_BLOCK_SIZE = 64
_MAX_RANKINGS = 20_000
"""Of query points times permutations in a block: the engine cannot spill their nearest-so-far."""


@dataclass(frozen=True)
class Merits:
    """Each tuple has a finite number for each of the dataset's usable columns.

    With the option `raw` the classes are not permuted, and all that needs that is None.
    """

    merit: tuple[float, ...]
    """The paper's merit, scaled up to all rows if only some were query rows."""
    score: tuple[float, ...] | None
    """The merit beyond chance, as a mean distance from 0 to 1 less that by chance."""
    standard_error: tuple[float, ...] | None
    """Of the score."""
    threshold: tuple[float, ...] | None
    """The score above which a column is beyond chance."""
    query_rows: int
    """How many rows looked for neighbours."""
    stopped: str | None = None
    """Why some query rows were left out, if they were: "time limit" or "interrupted"."""


def measure_merit(dataset: Dataset, options: MeritOptions, progress: Progress) -> Merits:
    if not dataset.usable:
        nothing = None if options.raw else ()
        return Merits((), nothing, nothing, nothing, dataset.rows.count)
    progress.report("Scaling columns", 0)
    with dataset.rows.engine.scratch():
        points = build_points(dataset, options)
        merit_sums, distances, end, stopped = _sum_blocks(points, progress)
        done = totals_below(points.engine, points.table, end)
    merit = tuple((merit_sums * (points.totals.weight / done.weight)).tolist())
    if options.raw:
        return Merits(merit, None, None, None, done.query_rows, stopped)
    scores = score_beyond_chance(distances, points.class_counts)
    score, error, threshold = (tuple(each.tolist()) for each in scores)
    return Merits(merit, score, error, threshold, done.query_rows, stopped)


def _sum_blocks(points: Points, progress: Progress) -> tuple[Sums, Sums, int, str | None]:
    """The merits, the distances, the first id that they leave out, and why if it is a query's.

    Ids are in random order, so the blocks done so far are a fair sample.
    """
    size = _block_size(points, hurried=math.isfinite(progress.seconds_left))
    merit, distances, end, queries = np.zeros(()), np.zeros(()), 0, points.totals.query_points
    try:
        while end < queries:
            if end and progress.seconds_left <= 0:
                return merit, distances, end, TIME_LIMIT
            progress.report("Finding neighbours", end / queries)
            ids = range(end, min(end + size, queries))
            with points.engine.scratch():
                neighbours = find_neighbours(points, ids)
                more = sum_merit(points, neighbours)
                more_distances = sum_distances(points, neighbours) if points.permutations[1:] else 0
            merit, distances, end = merit + more, distances + more_distances, ids.stop
    except KeyboardInterrupt:
        if not end:
            raise
        return merit, distances, end, INTERRUPTED
    return merit, distances, end, None


def _block_size(points: Points, hurried: bool) -> int:
    """Large blocks are faster, since two points in one share a distance; small ones stop sooner.

    The bound on a block's pairs also bounds its memory when nearly all of them are tied.
    """
    columns = max(len(column_names(points.dimensions)), 40)
    pairs = points.engine.rows_per_statement * (80 if hurried else 1000) // columns
    largest = min(pairs // points.count, _MAX_RANKINGS // len(points.permutations))
    blocks = math.ceil(points.totals.query_points / max(_MIN_BLOCK_SIZE, largest))
    return math.ceil(points.totals.query_points / blocks)
