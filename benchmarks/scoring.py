"""Whether the D2 that `select` reports holds for its SQL view, on rows that the run never saw.

SQLFS_DATA=path/to/data python -m benchmarks.scoring [PART ...]

A random third of each table is held back. A table holds if those rows' D2 lies within the reported
interval, widened on both sides by 1.96 times their own standard error.

The part `keys` needs no data: it times a view with a large lookup beside a plain join.
"""

import tempfile
import time
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
from scipy.special import softmax

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled
from sqlfs.api.session import open_store
from sqlfs.results.model import Axis, DensePoints, Lookup, Model


def _split(database: Path, table: Path) -> None:
    with duckdb.connect(database) as connection:
        rows = connection.read_parquet(str(table)).df()
        is_new = np.random.default_rng(0).permutation(len(rows)) % 3 == 0
        for name, part in {"seen": rows[~is_new], "new": rows[is_new]}.items():
            connection.from_df(part).filter("target is not null").create(name)


def _scored(database: Path, classes: tuple[str, ...]) -> pd.DataFrame:
    with duckdb.connect(database) as connection:
        scored = connection.sql("from v").df()
        shares = scored[[name for name in scored if name.startswith("probability_")]]
        if shares.shape[1] == len(classes):
            return scored.assign(shares=list(shares.to_numpy()))
        [(sql,)] = connection.sql("select sql from duckdb_views where view_name = 'v'").fetchall()
        # The view gives no probabilities for many classes, but it has their scores by this name.
        scored = connection.sql(f"select scores, {sql.split(' AS SELECT ', 1)[1]}").df()
        return scored.assign(shares=list(softmax(np.stack(scored.scores.tolist()), axis=1)))


def _losses(scored: pd.DataFrame, seen: pd.Series, classes: tuple[str, ...]) -> np.ndarray:
    """Each row's loss under the model, and under the mean or the class shares of the seen rows."""
    if not classes:
        return np.square([scored.target - scored.prediction, scored.target - seen.mean()])
    place = {name: at for at, name in enumerate(classes)}
    labels, prior = _as_text(scored.target), _as_text(seen).value_counts(normalize=True)
    own = [
        (shares[place[label]], prior[label])
        for shares, label in zip(scored.shares, labels, strict=True)
        if label in place
    ]
    return -np.log(np.clip(own, 1e-300, 1)).T


def _bias(scored: pd.DataFrame, seen: pd.Series, classes: tuple[str, ...]) -> float:
    """How far the mean prediction is off, in standard errors; of classes, for the worst one."""
    if classes:
        shares = np.array(scored.shares.tolist())
        errors = (_as_text(scored.target).to_numpy()[:, None] == np.array(classes)) - shares
        variances = np.maximum(errors.var(0), (shares * (1 - shares)).mean(0))
    else:
        errors = (scored.target - scored.prediction).to_numpy()[:, None]
        variances = errors.var(0)
    # The seen rows' mean has a sampling error too.
    return float(abs(errors.mean(0) / np.sqrt(variances * (1 / len(scored) + 1 / len(seen)))).max())


def _as_text(target: pd.Series) -> pd.Series:
    return target.astype(str).str.lower() if target.dtype == bool else target.astype(str)


def _measure(table: Path, database: Path) -> bool:
    name, task, _ = table.name.split(".")
    _split(database, table)
    result = sqlfs.select(database, "target", table="seen", task=task)
    started = time.perf_counter()
    sqlfs.apply(database, view="v", on="new", predict=True)
    scored = _scored(database, result.model.classes)
    seconds = time.perf_counter() - started
    with duckdb.connect(database) as connection:
        seen = connection.sql("select target from seen").df().target
    loss, floor = _losses(scored, seen, result.model.classes)
    ratio = loss.mean() / floor.mean()
    # The delta method, for a ratio of means.
    margin = 1.96 * np.std(loss - ratio * floor, ddof=1) / floor.mean() / np.sqrt(len(loss))
    holds = result.d2_low - margin <= 1 - ratio <= result.d2_high + margin
    reported = f"{result.d2:z.3f} ({result.d2_low:z.3f} to {result.d2_high:z.3f})"
    found = f"{1 - ratio:z.3f} ± {margin:.3f}"
    cells = len(result.selected), reported, found, "yes" if holds else "no"
    cells += f"{_bias(scored, seen, result.model.classes):.1f}", f"{seconds:.2f}"
    print_row(name, f"{len(loss):,}", *cells)
    return holds


def coverage(folder: str) -> None:
    print_heading(
        "Table",
        "New rows",
        "Columns",
        "Reported D2",
        "New rows' D2",
        "Holds",
        "Bias, SE",
        "Seconds",
    )
    with tempfile.TemporaryDirectory() as scratch:
        tables = sorted(data_folder(folder).glob("*.parquet"))
        held = [_measure(table, Path(scratch, f"{at}.duckdb")) for at, table in enumerate(tables)]
    print(f"\nIt holds for {sum(held)} of {len(held)} tables.")


def _with_key(database: Path, kind: str, classes: tuple[str, ...], values: int) -> None:
    """The table `new`, the view `v` that scores it by its key, and the key's values as `points`."""
    key = "'customer-' || ({})" if kind == "text" else "cast({} as bigint)"
    with duckdb.connect(database) as connection:
        connection.execute(
            f"create table points as select {key.format('i')} as key, sin(i) as points "
            f"from range({values}) t(i); create table new as select "
            f"{key.format(f'hash(i) % {values}')} as key, i % 2 as y from range({10 * values}) t(i)"
        )
        keys, points = connection.sql("from points").fetchnumpy().values()
    result = sqlfs.select(database, "y", query="select y as key, y from new limit 99", keep="key")
    axis = Axis("key", None, values=tuple(keys if kind == "text" else keys.astype(float).tolist()))
    by_class = np.c_[0 * points, points] if classes else points[:, None]
    model = Model(
        classes, (0.0,) * by_class.shape[1], (), (Lookup((axis,), DensePoints(by_class)),)
    )
    types = {"key": "VARCHAR" if kind == "text" else "BIGINT"}
    with open_store(database, write=True) as store:
        store.save(replace(result, model=model, sql_types=types))
    sqlfs.apply(database, view="v", on="new", predict=True)


def _least_seconds(database: Path, queries: list[str]) -> list[float]:
    """CPU time to store each query's rows, on one thread: the best of seven turns."""
    times = np.zeros((7, len(queries)))
    with duckdb.connect(database, config={"threads": 1}) as connection:
        for turn, at in np.ndindex(times.shape):
            started = time.process_time()
            connection.execute(f"create temp table stored as {queries[at]}")
            times[turn, at] = time.process_time() - started
            connection.execute("drop table stored")
    return times.min(axis=0).tolist()


def keys() -> None:
    print_heading("Key", "Target", "Plain join, ms", "The view, ms", "Ratio")
    plain = "select new.*, points from new left join points using (key)"
    for kind, classes in product(["text", "integer"], [(), ("no", "yes")]):
        with tempfile.TemporaryDirectory() as scratch:
            database = Path(scratch, "keys.duckdb")
            _with_key(database, kind, classes, scaled(100_000))
            joined, scored = _least_seconds(database, [plain, "from v"])
        cells = f"{1000 * joined:.0f}", f"{1000 * scored:.0f}", f"{scored / joined:.1f}"
        print_row(kind, "two classes" if classes else "a number", *cells)


if __name__ == "__main__":
    parts = {folder: partial(coverage, folder) for folder in ("modern", "varied", "wide")}
    run_parts(__doc__, {**parts, "keys": keys})
