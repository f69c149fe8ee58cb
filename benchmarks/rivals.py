"""The default beside other ways to select, at equal sizes, on real tables. Needs the bench extra.

SQLFS_DATA=path/to/data python -m benchmarks.rivals [TABLE ...]

Every method sees the same training rows, on one thread, and is cut to the number of columns that
`select` chose, and to five. LightGBM then judges each set on other rows.
"""

import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd
from boruta import BorutaPy
from sklearn.feature_selection import RFE, f_classif, f_regression
from threadpoolctl import threadpool_limits

import sqlfs
from benchmarks.boosting import HeldOut
from benchmarks.harness import chosen_parts, data_folder, print_heading, print_row, scaled

MAX_ROWS = 10_000
FEW = 5


def by_importance(rows: HeldOut, _: int) -> np.ndarray:
    return np.argsort(-rows.model().fit(rows.X.to_numpy(), rows.y).feature_importances_)


def by_elimination(rows: HeldOut, size: int) -> np.ndarray:
    """A tenth of the columns goes each round down to `size`, and a quarter of those left after."""
    order, left = np.arange(rows.X.shape[1]), rows.X.shape[1]
    for wanted, step in [(max(size, FEW), 0.1), (min(size, FEW), 0.25)]:
        if 0 < wanted < left:
            search = RFE(rows.model(), n_features_to_select=wanted, step=step)
            search.fit(rows.X.to_numpy()[:, order[:left]], rows.y)
            order[:left], left = order[:left][np.argsort(search.ranking_, kind="stable")], wanted
    return order


def by_boruta(rows: HeldOut, _: int) -> np.ndarray:
    """Around LightGBM's random forest. Columns of one verdict go by their mean importance."""
    forest = rows.model(boosting_type="rf", subsample=0.6, subsample_freq=1, colsample_bytree=0.3)
    search = BorutaPy(forest, n_estimators=50, max_iter=20, random_state=0)
    search.fit(_filled(rows), rows.y.factorize()[0] if rows.has_classes else rows.y.to_numpy())
    return np.lexsort([-np.nanmean(search.importance_history_, axis=0), search.ranking_])


def by_mrmr(rows: HeldOut, size: int) -> np.ndarray:
    """The quotient of a column's F statistic and its mean correlation with those chosen."""
    values = _filled(rows)
    relevance = np.nan_to_num((f_classif if rows.has_classes else f_regression)(values, rows.y)[0])
    correlation = np.nan_to_num(np.abs(np.corrcoef(values.T)), nan=1).clip(min=0.001)
    order = [int(relevance.argmax())]
    while len(order) < max(size, FEW):
        quotient = relevance / correlation[order].mean(axis=0)
        quotient[order] = -1
        order.append(int(quotient.argmax()))
    return np.array(order)


def _filled(rows: HeldOut) -> np.ndarray:
    return rows.X.fillna(rows.X.median()).fillna(0).to_numpy()


RIVALS: dict[str, Callable[[HeldOut, int], np.ndarray]] = {
    "LightGBM's importance": by_importance,
    "Recursive elimination": by_elimination,
    "Boruta": by_boruta,
    "mRMR": by_mrmr,
}


class Figures(NamedTuple):
    d2: float
    d2_of_few: float
    seconds: float


class Compared(NamedTuple):
    name: str
    columns: int
    selected: int
    d2_of_all: float
    methods: list[Figures]


def compare(path: Path, max_rows: int) -> Compared:
    warnings.simplefilter("ignore")
    threadpool_limits(1)
    name, task, _ = path.name.split(".")
    rows = HeldOut(pd.read_parquet(path), task == "classification", max_rows, seed=0)
    ours = sqlfs.select(rows.train, "target", task=task, threads=1)
    few = sqlfs.rank(rows.train, "target", task=task, top=FEW, threads=1).selected
    size, methods = (
        len(ours.selected),
        [Figures(rows.d2(ours.selected), rows.d2(few), ours.seconds)],
    )
    for rival in RIVALS.values():
        started = time.perf_counter()
        order = list(rows.X.columns[rival(rows, size)])
        seconds = time.perf_counter() - started
        methods.append(Figures(rows.d2(order[:size]), rows.d2(order[:FEW]), seconds))
    return Compared(name, rows.X.shape[1], size, rows.d2(list(rows.X)), methods)


def main() -> None:
    paths = {p.name.split(".")[0]: p for p in sorted(data_folder("modern").glob("*.parquet"))}
    chosen = [paths[name] for name in chosen_parts(__doc__, list(paths))]
    print("Held-out D2 in percent, at the size that `select` chose (and with five columns)\n")
    print_heading("Table", "Columns", "All", "sqlfs", *RIVALS)
    tables = []
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for table in pool.map(partial(compare, max_rows=scaled(MAX_ROWS)), chosen):
            tables.append(table)
            cells = (f"{100 * m.d2:.1f} ({100 * m.d2_of_few:.1f})" for m in table.methods)
            size = f"{table.selected} of {table.columns}"
            print_row(table.name, size, f"{100 * table.d2_of_all:.1f}", *cells)
    kept = f"{fmean(table.selected / table.columns for table in tables):.0%}"
    # A ratio of sums, since a table on which all columns explain little would swamp a mean ratio.
    total = sum(table.d2_of_all for table in tables)
    sums = np.sum([table.methods for table in tables], axis=0)
    shares = (f"{d2 / total:.1%} ({few / total:.1%})" for d2, few, _ in sums)
    print_row("**Sum, as a share of all columns'**", kept, "100%", *shares)
    print_row("**Seconds to select**", "", "", *(f"{seconds:.0f}" for seconds in sums[:, 2]))


if __name__ == "__main__":
    main()
