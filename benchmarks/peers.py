"""Runs one other tool on a database's table `t`, in a process of its own, and prints JSON.

python -m benchmarks.peers NAME FILE.duckdb

Only the tool's own work is timed: not loading the table, nor compiling, nor importing.
"""

import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pandas as pd

from benchmarks.weka import run_weka, write_arff
from sqlfs.search.history import History
from sqlfs.search.rate.genesis import Genesis

Work = Callable[[], list[int]]
"""Returns the places of the selected columns."""

TRUE_COLUMNS = 5
REBATE_ROWS = 2000


def weka(frame: pd.DataFrame, folder: Path) -> Work:
    write_arff(frame.astype(str), folder / "t.arff")
    search = "weka.attributeSelection.GeneticSearch -Z 50 -G 20 -C 0.6 -M 0.001"

    def work() -> list[int]:
        evaluator = "weka.attributeSelection.ConsistencySubsetEval"
        printed = run_weka(evaluator, "-i", folder / "t.arff", "-s", search)
        [listed] = re.findall(r"Selected attributes: ([\d,]+)", printed)
        return [int(number) - 1 for number in listed.split(",")]

    return work


def wrapper(frame: pd.DataFrame, _: Path) -> Work:
    from sklearn.tree import DecisionTreeClassifier
    from sklearn_genetic import GAFeatureSelectionCV

    random.seed(0)
    np.random.seed(0)
    tree = DecisionTreeClassifier(min_samples_leaf=20, random_state=0)
    search = GAFeatureSelectionCV(tree, cv=2, population_size=50, generations=20, verbose=False)
    return lambda: np.flatnonzero(search.fit(*_arrays(frame)).support_).tolist()


def genesis_on_pandas(frame: pd.DataFrame, _: Path) -> Work:
    def count(places: list[int]) -> int:
        names = list(frame.columns[places])
        sizes = frame.groupby([*names, "class"], sort=False).size()
        return len(frame) - int(sizes.groupby(names, sort=False).max().sum())

    return _genesis(frame, count)


def genesis_on_numpy(frame: pd.DataFrame, _: Path) -> Work:
    values, labels = _arrays(frame)
    columns = np.ascontiguousarray(values.T, dtype=np.int64)

    def count(places: list[int]) -> int:
        keys = np.zeros(len(labels), dtype=np.int64)
        for start in range(0, len(places), 16):
            for place in places[start : start + 16]:
                keys = keys << 2 | columns[place]
            keys = np.unique(keys, return_inverse=True)[1]
        cells = np.bincount(2 * keys + labels, minlength=2 * (keys.max() + 1))
        return int(np.minimum(cells[::2], cells[1::2]).sum())

    return _genesis(frame, count)


def scikit_rebate(frame: pd.DataFrame, _: Path) -> Work:
    from skrebate import ReliefF

    return _top_by(ReliefF(n_neighbors=11), frame[:REBATE_ROWS])


def fast_select(frame: pd.DataFrame, _: Path) -> Work:
    from fast_select import ReliefF

    relief = ReliefF(n_neighbors=11, backend="cpu")
    _top_by(relief, frame[:300])()
    return _top_by(relief, frame)


def _arrays(frame: pd.DataFrame) -> tuple[Any, Any]:
    return frame.drop(columns="class").to_numpy(), frame["class"].to_numpy()


def _genesis(frame: pd.DataFrame, count: Callable[[list[int]], int]) -> Work:
    width, memoised = frame.shape[1] - 1, cache(lambda subset: count(sorted(subset)))
    search = Genesis(range(width), frozenset(), width, random.Random(0), History())
    return lambda: sorted(search.run(lambda subsets: [memoised(each) for each in subsets]))


def _top_by(relief: Any, frame: pd.DataFrame) -> Work:
    """A ranker selects nothing, so it is told how many columns are true."""
    values, labels = _arrays(frame)

    def work() -> list[int]:
        relief.fit(values.astype(float), labels)
        return np.argsort(-relief.feature_importances_)[:TRUE_COLUMNS].tolist()

    return work


def main(name: str, database: str) -> None:
    with duckdb.connect(database, read_only=True) as connection:
        frame = connection.table("t").df()
    with tempfile.TemporaryDirectory() as folder:
        work = globals()[name](frame, Path(folder))
        started = time.perf_counter()
        selected = list(frame.columns[work()])
        print(json.dumps({"seconds": time.perf_counter() - started, "selected": selected}))


if __name__ == "__main__":
    main(*sys.argv[1:])
