"""Trains and tests a classifier on each choice of columns, fold by fold."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sqlfs.progress import Progress
from sqlfs.results.validation import ALL, MAJORITY, Fold
from sqlfs.validation.classifiers import Learner
from sqlfs.validation.significance import five_by_two_tests, mcnemar_test
from sqlfs.validation.splits import SplitRows, TrainTest


def cross_validate(
    rows: SplitRows,
    choose: Callable[[TrainTest], Mapping[str, Sequence[str]]],
    learner: Learner,
    progress: Progress,
) -> tuple[Fold, ...]:
    """`choose` names the columns of each variant, and may look at a split's training rows only."""
    hits: dict[str, list[NDArray[np.bool_]]] = {}
    trials = []
    index_of = {name: index for index, name in enumerate(rows.names)}
    for number, split in enumerate(rows.splits, 1):
        progress.report(f"Fold {number} of {len(rows.splits)}", number / (len(rows.splits) + 1))
        variants = {ALL: rows.names, **choose(split), MAJORITY: []}
        for variant, names in variants.items():
            indexes = sorted(index_of[name] for name in names)
            predicted, nodes = _predict(rows, split, indexes, learner)
            right = predicted == rows.labels[split.test]
            hits.setdefault(variant, []).append(right)
            columns = [rows.names[index] for index in indexes]
            trials.append((number, variant, float(right.mean()), nodes, columns))
    tests = {
        variant: _compare(right, hits[ALL], rows.by_time) if variant != ALL else (None, None)
        for variant, right in hits.items()
    }
    return tuple(Fold(*trial, *tests[trial[1]]) for trial in trials)


def _predict(
    rows: SplitRows, split: TrainTest, indexes: list[int], learner: Learner
) -> tuple[NDArray[np.int64], int | None]:
    labels = rows.labels[split.train]
    if not indexes or not split.can_learn:
        return np.full(split.test.sum(), np.bincount(labels).argmax()), 1
    values, levels = rows.values[:, indexes], [rows.levels[index] for index in indexes]
    return learner(values[split.train], labels, levels, values[split.test])


def _compare(
    variant: list[NDArray[np.bool_]], reference: list[NDArray[np.bool_]], by_time: bool
) -> tuple[float, float | None]:
    if by_time:
        return mcnemar_test(np.concatenate(variant), np.concatenate(reference)), None
    return five_by_two_tests([a.mean() - b.mean() for a, b in zip(variant, reference, strict=True)])
