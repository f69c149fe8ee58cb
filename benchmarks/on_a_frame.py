"""Loads a table into pandas, times one piece of work on it, and prints JSON.

python -m benchmarks.on_a_frame WORK FILE
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import duckdb
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.feature_selection import RFECV

import sqlfs
from sqlfs import estimators


def read(path: Path) -> pd.DataFrame:
    if path.suffix != ".duckdb":
        return duckdb.execute("from query_table(?)", [str(path)]).df()
    with duckdb.connect(path, read_only=True) as connection:
        return connection.table("t").df()


def work_on(frame: pd.DataFrame, path: Path) -> dict[str, Callable[[], object]]:
    X, y = frame.drop(columns="target"), frame["target"]
    texts = X.select_dtypes(exclude=["number", "bool"])
    # RFECV passes arrays on, so LightGBM gets a category's code as a number.
    codes = X.assign(**{name: texts[name].factorize()[0] for name in texts})
    model, runs = LGBMClassifier(verbose=-1, n_jobs=2), path.with_name("runs.duckdb")
    return {
        "select": lambda: sqlfs.select(frame, "target"),
        "rank": lambda: sqlfs.rank(frame, "target"),
        "rank-merit": lambda: sqlfs.rank(frame, "target", method="merit"),
        "validate": lambda: sqlfs.validate(frame, "target"),
        "score": lambda: sqlfs.score(frame, "target", list(X)[:5]),
        "load": lambda: sqlfs.load(path.with_suffix(".csv"), runs, "loaded", replace=True),
        "report": lambda: sqlfs.report(runs, path.with_suffix(".html"), 1),
        "apply": lambda: sqlfs.apply(runs, 1, into="applied", replace=True),
        "select-estimator": lambda: estimators.InconsistencySelector().fit_transform(X, y),
        "rank-estimator": lambda: estimators.GainSelector().fit_transform(X, y),
        "rank-merit-estimator": lambda: estimators.ContextualMeritSelector().fit_transform(X, y),
        "lightgbm": lambda: model.fit(codes, y),
        "rfecv": lambda: RFECV(model, step=0.1, cv=3).fit(codes, y),
    }


if __name__ == "__main__":
    name, file = sys.argv[1], Path(sys.argv[2])
    work = work_on(read(file), file)[name]
    started = time.perf_counter()
    work()
    print(json.dumps({"seconds": time.perf_counter() - started}))
