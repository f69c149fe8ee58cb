"""Nested cross-validation of a selection against all columns."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlfs.engines.table import Column, Table
from sqlfs.errors import DataError, named
from sqlfs.findings.leaks import find_leaks
from sqlfs.options import GIVEN, SelectOptions, ValidateOptions
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.roles import given_features
from sqlfs.preparation.sample import draw_sample
from sqlfs.preparation.sample.drawing import FEW_ROWS
from sqlfs.progress import FINISHED, Progress
from sqlfs.results.validation import Fold, Intervals
from sqlfs.validation.folds import cross_validate
from sqlfs.validation.judges import choose_judge
from sqlfs.validation.local_sample import LocalSample, localise
from sqlfs.validation.nested import NestedSelection
from sqlfs.validation.outcomes import Counts
from sqlfs.validation.splits import TrainTest, halves, steps_in_time

_MAX_TARGET = 1e100
# On fewer cells, a judge's time goes to Python code, which only one thread runs at once.
_CELLS_TO_SHARE = 100_000
# More would wait for the selections, and for Python's lock.
_MAX_THREADS = 4


@dataclass(frozen=True)
class Comparison:
    judge: str
    sampled_rows: int
    folds: tuple[Fold, ...]
    stopped: str
    warnings: list[str]


def compare(
    table: Table, dataset: Dataset, options: ValidateOptions, progress: Progress
) -> Comparison:
    n_classes = 0 if dataset.rows.number else len(dataset.rows.class_names)
    judge_name, judge = choose_judge(options.judge, options.classifier, n_classes)
    given = given_features(table, dataset.roles, options.features or ())
    # Identifiers stay out: a row number over sorted rows would make all columns look perfect.
    profiles = (
        replace(p, skipped=None) if p.is_constant or p.column in given else p
        for p in dataset.profiles
    )
    judged = replace(dataset, profiles=tuple(profiles))
    drawn = draw_sample(judged, options.seed, options.max_rows, plain=True)
    sample, group = localise(judged, drawn), drawn.group
    if abs(sample.rows.targets).max(initial=0) > _MAX_TARGET:
        raise DataError(
            f"The target {dataset.roles.target.name!r} has values beyond {_MAX_TARGET:g}, whose "
            f"squared errors overflow. Rescale it, or leave those rows out, with {named('query')}."
        )
    splits = splits_of(sample, dataset.roles.time or group, options.seed)
    nested, fixed = NestedSelection(dataset, sample, options), [column.name for column in given]
    choose = (lambda _: {"selected": fixed}) if options.method == GIVEN else nested
    folds = cross_validate(
        sample, splits, choose, judge, options.seed, progress, helpers_for(sample, options)
    )
    doubts = drawn.warnings + find_leaks(dataset, judged, drawn)
    warnings = [*doubts, *_warnings(dataset, sample, options, nested.stopped)]
    if isinstance(sample.rows, Counts) and (events := (sample.rows.counts > 0).sum()) < FEW_ROWS:
        # A judge then learns nothing in any fold, so its interval would be misleadingly narrow.
        folds = tuple(replace(fold, **vars(Intervals())) for fold in folds)
        warnings.append(f"Only {events} row(s) have an event, which is too few for an interval.")
    return Comparison(judge_name, len(sample.rows), folds, nested.stopped, warnings)


def helpers_for(sample: LocalSample, options: SelectOptions) -> int:
    """How many other threads to start. A user's own model may not be safe in them."""
    cells = sample.rows.values.size + len(sample.rows) * sample.rows.n_classes
    is_worth_it = cells >= _CELLS_TO_SHARE and options.classifier is None
    cores = options.threads or os.cpu_count() or 1
    return min(cores, _MAX_THREADS) - 1 if is_worth_it else 0


def splits_of(sample: LocalSample, by: Column | None, seed: int) -> list[TrainTest]:
    splits = []
    if len(sample.rows):
        splits = halves(sample.rows, seed) if sample.times is None else steps_in_time(sample.times)
    if not splits or not all(split.train.any() and split.test.any() for split in splits):
        raise DataError(
            f"The rows cannot be split by {by.name!r}: it has too few different values. Choose "
            "another column."
            if by
            else "There are too few rows to hold some out."
        )
    return splits


def _warnings(
    dataset: Dataset, sample: LocalSample, options: ValidateOptions, stopped: str
) -> Iterator[str]:
    rows, used = dataset.rows, len(sample.rows)
    if stopped != FINISHED:
        yield (
            f"Selections reached {named('time_limit')}, so this judges their best so far and not "
            "the method."
        )
    if rows.count > options.max_rows:
        yield (
            f"Selection, training and testing used a sample of {used:,} of the {rows.count:,} "
            f"rows. {named('max_rows')} sets its size."
        )
    elif used < rows.count:
        yield f"{rows.count - used:,} row(s) without a time or a weight were left out."
    sizes = zip(rows.class_names, rows.class_counts, strict=True)
    if sample.rows.n_classes and (lone := [name for name, size in sizes if size == 1]):
        yield (
            f"{len(lone)} class(es), such as {lone[0]!r}, have one row. It is never trained on and "
            "tested in the same fold, so it always counts as wrong."
        )
    if options.method == GIVEN:
        yield "If the given columns were chosen on these rows, the comparison flatters them."
