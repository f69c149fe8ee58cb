"""The default beside other ways to select, at equal sizes, on real tables. Needs the bench extra.

SQLFS_DATA=path/to/data python -m benchmarks.rivals [modern|wide]

Every method sees the same training rows, on one thread, and is cut to the number of columns that
`select` chose, and to five. LightGBM then judges each set on other rows. On the wide tables
they are cut to ten, and the better of LightGBM and a linear model counts.
"""

import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import abess
import numpy as np
import pandas as pd
from boruta import BorutaPy
from sklearn.feature_selection import RFE, f_classif, f_regression
from sklearn.linear_model import lars_path
from threadpoolctl import threadpool_limits

import sqlfs
from benchmarks.boosting import HeldOut
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled

MAX_ROWS = 10_000
FEW = {"modern": 5, "wide": 10}


def by_importance(rows: HeldOut, _: int) -> np.ndarray:
    return np.argsort(-rows.model().fit(rows.X.to_numpy(), rows.y).feature_importances_)


def by_elimination(rows: HeldOut, size: int) -> np.ndarray:
    """A tenth of the columns goes each round down to `size`, and a quarter of those left after."""
    order, left = np.arange(rows.X.shape[1]), rows.X.shape[1]
    for wanted, step in [(max(size, 5), 0.1), (min(size, 5), 0.25)]:
        if 0 < wanted < left:
            search = RFE(rows.model(), n_features_to_select=wanted, step=step)
            search.fit(rows.X.to_numpy()[:, order[:left]], rows.y)
            order[:left], left = order[:left][np.argsort(search.ranking_, kind="stable")], wanted
    return order


def by_boruta(rows: HeldOut, _: int) -> np.ndarray:
    """Around LightGBM's random forest. Columns of one verdict go by their mean importance."""
    forest = rows.model(boosting_type="rf", subsample=0.6, subsample_freq=1, colsample_bytree=0.3)
    search = BorutaPy(forest, n_estimators=50, max_iter=20, random_state=0)
    search.fit(rows.standardised, rows.y.factorize()[0] if rows.has_classes else rows.y.to_numpy())
    return np.lexsort([-np.nanmean(search.importance_history_, axis=0), search.ranking_])


def by_mrmr(rows: HeldOut, size: int) -> np.ndarray:
    """The quotient of a column's F statistic and its mean correlation with those chosen."""
    values = rows.standardised
    relevance = np.nan_to_num((f_classif if rows.has_classes else f_regression)(values, rows.y)[0])
    order, redundancy = [int(relevance.argmax())], np.zeros(values.shape[1])
    while len(order) < size:
        redundancy += np.abs(values[:, order[-1]] @ values / len(values)).clip(min=0.001)
        quotient = relevance / redundancy
        quotient[order] = -1
        order.append(int(quotient.argmax()))
    return np.array(order)


def by_lasso(rows: HeldOut, size: int) -> np.ndarray:
    """In the order of entry on the path; of many classes, each one's against the rest in turn."""
    goals = _numbers(rows).T
    paths = [
        lars_path(rows.standardised, y - y.mean(), max_iter=2 * size, method="lasso") for y in goals
    ]
    entries = np.min([np.where(p.any(1), (p != 0).argmax(1), np.inf) for *_, p in paths], axis=0)
    return np.argsort(entries, kind="stable")


def by_abess(rows: HeldOut, size: int) -> np.ndarray:
    """The best subset of this size for least squares, the largest coefficients first."""
    # abess refuses a constant column.
    goals, varying = _numbers(rows), np.flatnonzero(np.ptp(rows.standardised, axis=0))
    kind = abess.MultiTaskRegression if goals.shape[1] > 1 else abess.LinearRegression
    model = kind(support_size=[min(size, len(goals) - 2)])
    model.fit(rows.standardised[:, varying], goals.squeeze())
    sizes = np.square(model.coef_).reshape(len(varying), -1).sum(1)
    return varying[np.argsort(-sizes, kind="stable")]


def _numbers(rows: HeldOut) -> np.ndarray:
    if not rows.has_classes:
        return rows.y.to_numpy(float)[:, None]
    return pd.get_dummies(rows.y, drop_first=rows.y.nunique() == 2).to_numpy(float)


RIVALS: dict[str, Callable[[HeldOut, int], np.ndarray]] = {
    "LightGBM's importance": by_importance,
    "Recursive elimination": by_elimination,
    "Boruta": by_boruta,
    "mRMR": by_mrmr,
    "Lasso": by_lasso,
    "abess": by_abess,
}
# These take minutes on a wide table.
TOO_SLOW = {"modern": set(), "wide": {"Recursive elimination", "Boruta"}}
# These choose anew for each size.
BY_SIZE = {by_mrmr, by_lasso, by_abess}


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
    (name, task, _), folder = path.name.split("."), path.parent.name
    rows, few = (
        HeldOut(pd.read_parquet(path), task == "classification", max_rows, seed=0),
        FEW[folder],
    )

    def judged(columns: Sequence[str]) -> float:
        return (
            max(rows.d2(columns), rows.linear_d2(columns)) if folder == "wide" else rows.d2(columns)
        )

    ours = sqlfs.select(rows.train, "target", task=task, threads=1)
    first = sqlfs.rank(rows.train, "target", task=task, top=few, threads=1).selected
    size, methods = (
        len(ours.selected),
        [Figures(judged(ours.selected), judged(first), ours.seconds)],
    )
    for rival in (rival for key, rival in RIVALS.items() if key not in TOO_SLOW[folder]):
        started = time.perf_counter()
        order = rival(rows, max(size, 1))
        seconds = time.perf_counter() - started
        shorter = rival(rows, few) if rival in BY_SIZE else order
        d2s = (judged(list(rows.X.columns[each])) for each in (order[:size], shorter[:few]))
        methods.append(Figures(*d2s, seconds))
    return Compared(name, rows.X.shape[1], size, judged(list(rows.X)), methods)


def main(folder: str) -> None:
    print(f"Held-out D2 in percent, at the size that `select` chose (and with {FEW[folder]})\n")
    print_heading(
        "Table", "Columns", "All", "sqlfs", *(k for k in RIVALS if k not in TOO_SLOW[folder])
    )
    tables, paths = [], sorted(data_folder(folder).glob("*.parquet"))
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for table in pool.map(partial(compare, max_rows=scaled(MAX_ROWS)), paths):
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
    print_row("**Seconds to select**", "", "", *(f"{seconds:.1f}" for seconds in sums[:, 2]))


if __name__ == "__main__":
    run_parts(__doc__, {folder: partial(main, folder) for folder in FEW})
