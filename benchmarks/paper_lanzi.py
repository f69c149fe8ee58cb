"""Lanzi's Table I, and his claim of ten times the speed of a wrapper."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from statistics import fmean

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.options import ColumnOptions, CountOptions, ReadOptions, SearchOptions
from sqlfs.preparation.dataset import Dataset, prepare
from sqlfs.progress import Progress
from sqlfs.search.genesis import Genesis
from sqlfs.search.history import History
from sqlfs.sources.files import read_file
from sqlfs.validation.classifiers import c45
from sqlfs.validation.folds import Fold, cross_validate
from sqlfs.validation.nested import NestedSelection
from sqlfs.validation.splits import Split, SplitRows, split_rows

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


@contextmanager
def _opened(name: str) -> Iterator[tuple[Dataset, SplitRows]]:
    with open_memory() as engine:
        table = read_file(engine, data_folder("lanzi") / f"{name}.csv", ReadOptions(), "class")
        dataset = prepare(engine, table, ColumnOptions("class"))
        everything = dataset.rows.count
        yield (
            dataset,
            split_rows(
                dataset, dataset.profiles, group=None, time=None, most_rows=everything, seed=0
            ),
        )


def _folds(name: str) -> tuple[Fold, ...]:
    path, rng = data_folder("lanzi") / f"{name}.csv", random.Random(0)
    once = {
        "once lanzi": sqlfs.select(path, "class", **AS_PUBLISHED).selected,
        "once ga": sqlfs.select(path, "class").selected,
    }
    with _opened(name) as (dataset, rows):
        lanzi = NestedSelection(dataset, CountOptions("mdl"), SearchOptions("lanzi"), None, [])
        default = NestedSelection(dataset, CountOptions(), SearchOptions(), None, [])

        def choose(split: Split) -> dict[str, list[str]]:
            return once | {
                "nested lanzi": lanzi(split)["selected"],
                "nested ga": default(split)["selected"],
                "half": rng.sample(rows.names, len(rows.names) // 2),
            }

        return cross_validate(rows, choose, c45, Progress())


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


def _wrapper_search(rows: SplitRows) -> None:
    """The same GA, with the error of two-fold C4.5 as its fitness: the cheapest wrapper."""

    @cache
    def errors(subset: frozenset[int]) -> float:
        places, wrong = sorted(subset), 0
        values, levels = rows.values[:, places], [rows.levels[place] for place in places]
        for split in rows.splits[:2]:
            predicted, _ = c45(
                values[split.train], rows.labels[split.train], levels, values[split.test]
            )
            wrong += int((predicted != rows.labels[split.test]).sum())
        return wrong

    width = len(rows.names)
    search = Genesis(range(width), frozenset(), width, random.Random(0), History())
    search.run(lambda subsets: [errors(subset) for subset in subsets])


def against_a_wrapper() -> None:
    print_heading("Table", "`lanzi`, seconds", "Wrapper, seconds", "Ratio")
    for name in PUBLISHED:
        ours = sqlfs.select(data_folder("lanzi") / f"{name}.csv", "class", **AS_PUBLISHED).seconds
        with _opened(name) as (_, rows):
            started = time.perf_counter()
            _wrapper_search(rows)
            wrapper = time.perf_counter() - started
        print_row(name, f"{ours:.2f}", f"{wrapper:.1f}", f"{wrapper / ours:.0f}")
