"""Measures contextual merit, a block of seekers at a time."""

import math
from dataclasses import dataclass

import numpy as np

from sqlfs.measures.merit.chance import score_beyond_chance
from sqlfs.measures.merit.neighbours import BlockSums, sum_block
from sqlfs.measures.merit.points import Points, build_points
from sqlfs.options import MeritOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.progress import INTERRUPTED, TIME_LIMIT, Progress

_DOING = "Finding neighbours"
_FEWEST_IN_A_BLOCK = 64
_MOST_RANKINGS = 20_000
"""Of seekers times labellings in a block: the engine cannot spill their nearest-so-far."""


@dataclass(frozen=True)
class Merits:
    """Each tuple has a finite number for each of the dataset's usable columns.

    With the option `raw` the classes are not shuffled, and all that needs the shuffle is None.
    """

    merit: tuple[float, ...]
    """The paper's merit, scaled up to all rows if only some were seekers."""
    score: tuple[float, ...] | None
    """The merit beyond chance, as a mean distance from 0 to 1 less that by chance."""
    standard_error: tuple[float, ...] | None
    """Of the score."""
    threshold: tuple[float, ...] | None
    """The score above which a column is beyond chance."""
    seekers: int
    """How many rows looked for neighbours."""
    stopped: str | None = None
    """Why some seekers were left out, if they were: "time limit" or "interrupted"."""


def measure_merit(dataset: Dataset, options: MeritOptions, progress: Progress) -> Merits:
    if not dataset.usable:
        nothing = None if options.raw else ()
        return Merits((), nothing, nothing, nothing, dataset.rows.count)
    progress.report("Scaling columns", 0)
    points = build_points(dataset, options)
    planned = points.seekers_below(points.count)
    sums, end, stopped = _sum_blocks(points, planned.points, progress)
    done = points.seekers_below(end)
    points.release()

    merit = tuple((sums.merit * (planned.weight / done.weight)).tolist())
    if options.raw:
        return Merits(merit, None, None, None, done.rows, stopped)
    scores = score_beyond_chance(sums.distances, points.class_counts)
    return Merits(
        merit,
        tuple(scores.score.tolist()),
        tuple(scores.standard_error.tolist()),
        tuple(scores.threshold.tolist()),
        done.rows,
        stopped,
    )


def _sum_blocks(
    points: Points, seekers: int, progress: Progress
) -> tuple[BlockSums, int, str | None]:
    """The sums, the first id that they leave out, and why if it belongs to a seeker.

    Ids are in random order, so the blocks done so far are a fair sample.
    """
    size = _block_size(points, seekers, hurried=math.isfinite(progress.seconds_left))
    sums = BlockSums(np.zeros(()), np.zeros(()))
    end = 0
    try:
        while end < seekers:
            if end and progress.seconds_left <= 0:
                return sums, end, TIME_LIMIT
            progress.report(_DOING, end / seekers)
            ids = range(end, min(end + size, seekers))
            sums, end = BlockSums(*map(np.add, sums, sum_block(points, ids))), ids.stop
    except KeyboardInterrupt:
        if not end:
            raise
        return sums, end, INTERRUPTED
    return sums, end, None


def _block_size(points: Points, seekers: int, hurried: bool) -> int:
    """Large blocks are faster, since two seekers in one share a distance; small ones stop sooner.

    The bound on a block's pairs also bounds its memory when nearly all of them are tied.
    """
    columns = max(len(points.rough.inputs), 40)
    pairs = points.engine.rows_per_statement * (80 if hurried else 1000) // columns
    largest = min(pairs // points.count, _MOST_RANKINGS // len(points.labellings))
    blocks = math.ceil(seekers / max(_FEWEST_IN_A_BLOCK, largest))
    return math.ceil(seekers / blocks)
