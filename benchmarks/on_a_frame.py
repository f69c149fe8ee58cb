"""Loads a table into pandas, times one piece of work on it, and prints JSON.

python -m benchmarks.on_a_frame WORK FILE
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
from sklearn.feature_selection import RFECV

import sqlfs
from sqlfs.estimators import ContextualMeritSelector, GainSelector, InconsistencySelector


def read(path: Path) -> pd.DataFrame:
    if path.suffix != ".duckdb":
        return duckdb.connect().execute("from query_table(?)", [str(path)]).df()
    with duckdb.connect(path, read_only=True) as connection:
        return connection.table("t").df()


def _read_view(runs: Path) -> None:
    with duckdb.connect(runs, read_only=True) as connection:
        connection.execute("set enable_progress_bar = false")
        connection.execute("create temp table copied as from scored")


def work_on_files(path: Path) -> dict[str, Callable[[], object]]:
    """`runs.duckdb` beside the table has the run of `select`, and then what `load` put there."""
    runs = path.with_name("runs.duckdb")
    return {
        "load": partial(sqlfs.load, path.with_suffix(".csv"), runs, "loaded", replace=True),
        "report": partial(sqlfs.report, runs, path.with_suffix(".html"), 1),
        "apply": partial(sqlfs.apply, runs, 1, into="applied", replace=True),
        "check": partial(sqlfs.check, runs, 1, on="loaded"),
        "predict": partial(
            sqlfs.apply, runs, 1, view="scored", predict=True, on="loaded", replace=True
        ),
        "read-view": partial(_read_view, runs),
    }


def work_on(frame: pd.DataFrame) -> dict[str, Callable[[], object]]:
    X, y = frame.drop(columns="target"), frame["target"]
    work: dict[str, Callable[[], object]] = {
        "validate": partial(sqlfs.validate, frame, "target"),
        "score": partial(sqlfs.score, frame, "target", list(X)[:5]),
    }
    for name, function, selector, options in [
        ("select", sqlfs.select, InconsistencySelector, {}),
        ("counts", sqlfs.select, InconsistencySelector, {"exposure": "exposure"}),
        ("survival", sqlfs.select, InconsistencySelector, {"event": "event"}),
        ("judge", sqlfs.select, InconsistencySelector, {"judge": "boosting"}),
        ("rank", sqlfs.rank, GainSelector, {}),
        ("rank-merit", partial(sqlfs.rank, method="merit"), ContextualMeritSelector, {}),
    ]:
        work[name] = partial(function, frame, "target", **options)
        work[f"{name}-estimator"] = partial(selector(**options).fit_transform, X, y)
    return work


def rivals_on(frame: pd.DataFrame) -> dict[str, Callable[[], object]]:
    from lightgbm import LGBMClassifier

    X, y = frame.drop(columns="target"), frame["target"]
    texts = X.select_dtypes(exclude=["number", "bool"])
    # RFECV passes arrays on, so LightGBM gets a category's code as a number.
    codes = X.assign(**{name: texts[name].factorize()[0] for name in texts})
    model = LGBMClassifier(verbose=-1, n_jobs=2)
    return {
        "lightgbm": partial(model.fit, codes, y),
        "rfecv": partial(RFECV(model, step=0.1, cv=3).fit, codes, y),
    }


def seconds_of(name: str, file: Path) -> float:
    prepare = rivals_on if name in ("lightgbm", "rfecv") else work_on
    work = work_on_files(file).get(name) or prepare(read(file))[name]
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


if __name__ == "__main__":
    print(json.dumps({"seconds": seconds_of(sys.argv[1], Path(sys.argv[2]))}))
