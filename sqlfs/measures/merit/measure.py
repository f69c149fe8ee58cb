"""Contextual merit and its score, by progressive sampling where a table is slow to prepare."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

from sqlfs.engines.base import Engine
from sqlfs.engines.table import Column
from sqlfs.engines.templates import double
from sqlfs.measures.merit.outliers import rescale_outliers
from sqlfs.measures.merit.points import build_points
from sqlfs.measures.merit.rows import number_rows, one_per_group
from sqlfs.measures.merit.sampling import MIN_QUERY_ROWS, permutation_count, query_quotas
from sqlfs.measures.merit.scaling import Scaling, column_names, scale_rows
from sqlfs.measures.merit.search import Search
from sqlfs.measures.merit.significance import score_beyond_chance
from sqlfs.options import MeritOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import by_label
from sqlfs.progress import INTERRUPTED, TIME_LIMIT, OutOfTimeError, Progress

_PILOT_ROWS = 2000
_MIN_GROWTH = 2
"""The next sample is drawn only if it can be this many times as large."""


@dataclass(frozen=True)
class Merits:
    """Each tuple has a finite number for each of the dataset's usable columns.

    With the option `raw` there is no score, and no standard error or threshold either.
    """

    merit: tuple[float, ...]
    """The paper's merit, scaled up to all rows if only some were query rows."""
    score: tuple[float, ...] | None
    """The mean distance to the neighbours, less that with the classes permuted."""
    standard_error: tuple[float, ...] | None
    threshold: tuple[float, ...] | None
    """The score above which a column is beyond chance."""
    query_rows: int
    """How many rows looked for neighbours."""
    searched_rows: int
    """How many rows they searched: all, unless the run was stopped."""
    stopped: str | None = None
    """Why the run ended early, if it did: "time limit" or "interrupted"."""


class Dependence(NamedTuple):
    """How rows depend on each other. The score allows for that, and the merit does not."""

    group: Column | None = None
    copies: float = 0
    """The share of the rows that repeat another, and not by chance."""


def measure_merit(
    dataset: Dataset, options: MeritOptions, progress: Progress, dependence: Dependence
) -> Merits:
    if not dataset.usable:
        nothing = None if options.raw else ()
        return Merits((), nothing, nothing, nothing, dataset.rows.count, dataset.rows.count)
    best = None
    try:
        with dataset.rows.engine.scratch():
            for latest in _estimates(dataset, options, progress, dependence):
                if best is None or latest.query_rows >= best.query_rows:
                    best = latest
    except (KeyboardInterrupt, OutOfTimeError) as stop:
        if best is None:
            raise
        why = TIME_LIMIT if isinstance(stop, OutOfTimeError) else INTERRUPTED
        return replace(best, stopped=why)
    return latest


def _estimates(
    dataset: Dataset, options: MeritOptions, progress: Progress, dependence: Dependence
) -> Iterator[Merits]:
    """Better and better estimates, of which the last is the answer.

    Sorting a large table takes long. So a pilot sample comes first. Each next sample is as large
    as the time left allows, at the last one's speed, up to the whole table.
    """
    engine, total = dataset.rows.engine, dataset.rows.count
    progress.report("Scaling columns", 0)
    scaling = scale_rows(dataset.rows, dataset.usable, dependence.group)
    is_large = total * len(column_names(scaling.dimensions)) > engine.rows_per_statement / 2
    size = _PILOT_ROWS if is_large and total > 5 * _PILOT_ROWS else total
    while size < total:
        started = time.monotonic()
        progress.report("Estimating from a sample", 0)
        with engine.scratch():
            few = replace(options, sample=MIN_QUERY_ROWS)
            searches = _plan_searches(engine, scaling, _in_sample(dataset, size), few, dependence)
            yield from _run(searches, total, Progress(seconds=progress.seconds_left))
        growth = progress.seconds_left / (time.monotonic() - started)
        if growth < min(_MIN_GROWTH, total / size):
            raise OutOfTimeError
        size = int(min(size * growth, total))
    progress.report("Sorting rows", 0)
    yield from _run(_plan_searches(engine, scaling, "true", options, dependence), total, progress)


def _in_sample(dataset: Dataset, size: int) -> str:
    """Unseeded: a seeded draw needs row numbers, which are the slow part that a sample avoids."""
    sizes = dataset.rows.class_counts
    shares = [
        double(quota / max(n, 1)) for quota, n in zip(query_quotas(sizes, size), sizes, strict=True)
    ]
    return f"{dataset.rows.engine.sql('merit/random')} < {by_label(shares)}"


def _plan_searches(
    engine: Engine, scaling: Scaling, condition: str, options: MeritOptions, dependence: Dependence
) -> list[Search]:
    """One search for the merit. With groups, copies or outliers, the score needs a second."""
    scaled, dimensions = scaling.select(condition), scaling.dimensions
    versions = [rows := number_rows(engine, scaled, dimensions)]
    permuted = 0
    if not options.raw:
        total = sum(rows.class_counts)
        if dependence.group:
            drawn = one_per_group(engine, scaled, dimensions, options.seed)
            versions.append(number_rows(engine, drawn, dimensions))
        # Rows that are equal by chance are independent, so drop repeats only if most are copies.
        elif 2 * dependence.copies * total > total - rows.distinct > 0:
            versions.append(rows.derived({}, "row_id = content_id"))
        if rescaled := rescale_outliers(versions[-1]):
            versions.append(versions[-1].derived(rescaled, "true"))
        last = versions[-1]
        permuted = permutation_count(sum(last.class_counts), last.distinct, len(dimensions))
    points = [build_points(rows, options.sample, 0, options.seed)] if versions[1:] else []
    points.append(build_points(versions[-1], options.sample, permuted, options.seed))
    for each in versions:
        engine.release(each.table)
    return [Search(each, with_merit=each is points[0]) for each in points]


def _run(searches: list[Search], total: int, progress: Progress) -> Iterator[Merits]:
    while (behind := min(searches, key=attrgetter("share_done"))).share_done < 1:
        progress.report("Finding neighbours", sum(s.share_done for s in searches) / len(searches))
        behind.add_block(progress.seconds_left / len(searches))
        if all(search.end for search in searches):
            yield _summarise(searches[0], searches[-1], total)


def _summarise(raw: Search, scored: Search, total: int) -> Merits:
    done, rows = raw.done(), sum(raw.points.class_counts)
    merit = tuple((raw.merit * (raw.points.totals.weight / done.weight * (total / rows))).tolist())
    if len(scored.points.permutations) == 1:
        return Merits(merit, None, None, None, done.query_rows, rows)
    scores = score_beyond_chance(scored.distances, scored.points.class_counts)
    score, error, threshold = (tuple(each.tolist()) for each in scores)
    return Merits(merit, score, error, threshold, done.query_rows, rows)
