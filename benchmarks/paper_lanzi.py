"""Lanzi's Table I, and his claim of ten times the speed of a wrapper."""

import random
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean

import numpy as np

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row
from sqlfs.arrays import Mask
from sqlfs.options import SelectOptions, ValidateOptions
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.preparation.sample import draw_sample
from sqlfs.progress import Progress
from sqlfs.results import Fold
from sqlfs.search.history import History
from sqlfs.search.rate.genesis import Genesis
from sqlfs.search.selection import choose_columns
from sqlfs.sources.opening import open_source
from sqlfs.validation.c45 import grow_tree
from sqlfs.validation.folds import cross_validate
from sqlfs.validation.judges.tree import c45
from sqlfs.validation.local_sample import LocalSample, localise
from sqlfs.validation.nested import NestedSelection
from sqlfs.validation.splits import TrainTest, halves

# Accuracy and columns of the raw data, the same of the reduced data, and the p-value.
PUBLISHED = {
    "australian": (84.0, 14, 85.2, 7, 0.03),
    "crx": (85.0, 15, 85.4, 7, 0.65),
    "diabetes": (71.2, 8, 72.3, 4, 0.19),
    "german": (69.4, 20, 72.3, 11, 0.05),
    "glass": (64.8, 9, 65.3, 5, 0.82),
    "heart": (74.1, 13, 73.3, 6, 0.59),
    "segment": (94.8, 19, 94.7, 8, 0.69),
    "vehicle": (69.5, 18, 68.3, 10, 0.20),
    "vote": (94.0, 16, 94.3, 8, 0.31),
}
AS_PUBLISHED = {"method": "lanzi", "discretize": "mdl"}
PROTOCOLS = {"once": "Selected once, on all rows", "nested": "Selected inside each training half"}

Figures = Sequence[float]


def _fetched(name: str) -> tuple[Dataset, LocalSample, list[TrainTest]]:
    """As in the paper, every row is its own cluster."""
    options = ValidateOptions("class", task="classification", group=False)
    with open_source(data_folder("lanzi") / f"{name}.csv", options, "class") as source:
        dataset = prepare(source.engine, source.table, options)
        # The paper's protocol takes every column, and every row as one of its own.
        whole = replace(dataset, profiles=tuple(replace(p, skipped=None) for p in dataset.profiles))
        drawn = draw_sample(whole, 0, dataset.rows.count, plain=True)
        sample = localise(whole, replace(drawn, originals=np.arange(len(drawn.target))))
    return dataset, sample, halves(sample.rows, 0)


def _folds(name: str) -> tuple[Fold, ...]:
    path, rng = data_folder("lanzi") / f"{name}.csv", random.Random(0)
    once = {
        "once lanzi": sqlfs.select(path, "class", **AS_PUBLISHED).selected,
        "once ga": sqlfs.select(path, "class").selected,
    }
    dataset, sample, splits = _fetched(name)
    lanzi = NestedSelection(dataset, sample, ValidateOptions("class", **AS_PUBLISHED))
    default = NestedSelection(dataset, sample, ValidateOptions("class"))

    def choose(train: Mask) -> dict[str, list[str]]:
        return once | {
            "nested lanzi": lanzi(train)["selected"],
            "nested ga": default(train)["selected"],
            "half": rng.sample(sample.names, len(sample.names) // 2),
        }

    return cross_validate(sample, splits, choose, c45, 0, Progress())


def _figures(folds: Sequence[Fold], variant: str) -> Figures:
    own = [fold for fold in folds if fold.variant == variant]
    means = 100 * fmean(fold.accuracy for fold in own), fmean(len(fold.columns) for fold in own)
    return means if own[0].p_value is None else (*means, own[0].p_value)


def _cell(figures: Figures) -> str:
    accuracy, columns, *p_value = figures
    return f"{accuracy:.1f} ({round(columns, 1):g})" + "".join(f" p={p:.2f}" for p in p_value)


def table_one() -> None:
    folds = {name: _folds(name) for name in PUBLISHED}
    for protocol, title in PROTOCOLS.items():
        print(f"{title}: accuracy (columns) and p-value\n")
        print_heading(
            "Table", "Paper, all", "Paper, reduced", "All", "`lanzi`", "`ga`", "Random half"
        )
        variants = "all", f"{protocol} lanzi", f"{protocol} ga", "half"
        lines = [
            [paper[:2], paper[2:], *(_figures(folds[name], variant) for variant in variants)]
            for name, paper in PUBLISHED.items()
        ]
        for name, line in zip(PUBLISHED, lines, strict=True):
            print_row(name, *map(_cell, line))
        means = [
            [fmean(each[at] for each in column) for at in (0, 1)]
            for column in zip(*lines, strict=True)
        ]
        print_row("**Mean**", *map(_cell, means))
        print()


def _wrapper_search(sample: LocalSample, splits: Sequence[TrainTest]) -> None:
    """The same GA, with the error of two-fold C4.5 as its fitness: the cheapest wrapper."""

    @cache
    def errors(subset: frozenset[int]) -> float:
        rows, wrong = sample.examples({sample.names[index] for index in subset}), 0
        for split in splits[:2]:
            train, test = rows.take(split.train), rows.take(split.test)
            tree = grow_tree(train.values, train.labels, train.levels)
            wrong += int((tree.predict(test.values) != test.labels).sum())
        return wrong

    width = len(sample.names)
    search = Genesis(range(width), frozenset(), width, random.Random(0), History())
    search.run(lambda subsets: [errors(subset) for subset in subsets])


def _filter_seconds(name: str) -> float:
    """Reading, binning and searching. Like the wrapper, it does not explain its selection."""
    options, started = SelectOptions("class", **AS_PUBLISHED), time.perf_counter()
    with open_source(data_folder("lanzi") / f"{name}.csv", options, "class") as source:
        choose_columns(prepare(source.engine, source.table, options), options, Progress())
    return time.perf_counter() - started


def against_a_wrapper() -> None:
    print_heading("Table", "`lanzi`, seconds", "Wrapper, seconds", "Ratio")
    for name in PUBLISHED:
        ours = _filter_seconds(name)
        _, sample, splits = _fetched(name)
        started = time.perf_counter()
        _wrapper_search(sample, splits)
        wrapper = time.perf_counter() - started
        print_row(name, f"{ours:.2f}", f"{wrapper:.1f}", f"{wrapper / ours:.0f}")
