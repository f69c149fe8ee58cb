"""Writes a made-up table whose first columns cause the last one, `target`.

python -m benchmarks.shapes SHAPE ROWS COLUMNS FILE [FILE ...]

In a file named `counts` or `survival`, a target of two classes becomes the risk of such an outcome.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.random import Generator
from scipy.special import expit

FACTORS = 10
MAX_TEXTS = 50_000


def _floats(rng: Generator, rows: int, columns: int) -> np.ndarray:
    """Correlated through a few common factors."""
    values = rng.normal(size=(rows, columns))
    values += rng.normal(size=(rows, FACTORS)) @ rng.normal(0, 0.3, (FACTORS, columns))
    return values


def _table(values: object, target: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x").assign(target=target)


def _event(rng: Generator, log_odds: np.ndarray) -> np.ndarray:
    return rng.binomial(1, expit(log_odds))


def floats(
    rng: Generator, rows: int, columns: int, causes: int = 5, effect: float = 1.0
) -> pd.DataFrame:
    values = _floats(rng, rows, columns)
    return _table(values, _event(rng, values[:, :causes] @ rng.choice([-effect, effect], causes)))


def text(rng: Generator, rows: int, columns: int) -> pd.DataFrame:
    """From 3 to 50,000 values a column, of which the first are the commonest."""
    counts = np.geomspace(3, MAX_TEXTS, columns).round().astype(int)
    codes = (rng.random((rows, columns)) ** 2 * counts).astype(int)
    log_odds = sum(rng.normal(size=counts[cause])[codes[:, cause]] for cause in range(5))
    return _table(np.char.add("v", codes.astype(str)), _event(rng, log_odds))


def missing(rng: Generator, rows: int, columns: int) -> pd.DataFrame:
    values = np.where(rng.random((rows, columns)) < 0.9, np.nan, _floats(rng, rows, columns))
    return _table(values, _event(rng, 2 * np.nansum(values[:, :5], axis=1)))


def flags(rng: Generator, rows: int, columns: int) -> pd.DataFrame:
    values = rng.integers(0, 50, (rows, columns), dtype=np.int8) == 0
    return _table(values, _event(rng, 3 * values[:, :10].sum(axis=1) - 2))


def number(rng: Generator, rows: int, columns: int) -> pd.DataFrame:
    """A skewed amount."""
    values = _floats(rng, rows, columns)
    return _table(values, np.exp(0.2 * (values[:, :5].sum(axis=1) + rng.normal(size=rows))))


def classes(rng: Generator, rows: int, columns: int, count: int) -> pd.DataFrame:
    table = number(rng, rows, columns)
    codes = (table["target"].rank().astype(int) - 1) * count // rows
    return table.assign(target="c" + codes.astype(str))


SHAPES: dict[str, Callable[[Generator, int, int], pd.DataFrame]] = {
    "floats": floats,
    "weak-causes": partial(floats, causes=20, effect=0.3),
    "text": text,
    "missing": missing,
    "flags": flags,
    "number": number,
    "100-classes": partial(classes, count=100),
    "2000-classes": partial(classes, count=2000),
}


def counts(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    years = rng.uniform(0.1, 3, len(table))
    return table.assign(target=rng.poisson(years * (0.1 + 0.4 * table["target"])), exposure=years)


def survival(rng: Generator, table: pd.DataFrame) -> pd.DataFrame:
    time, end = rng.exponential(1 / (0.1 + 0.4 * table["target"])), rng.uniform(1, 5, len(table))
    return table.assign(target=np.minimum(time, end), event=time <= end)


OUTCOMES = {"counts": counts, "survival": survival}


def write(table: pd.DataFrame, path: Path) -> None:
    if path.suffix == ".csv":
        with path.open("wb") as file:
            file.write(",".join(table.columns).encode() + b"\n")
            plain = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(table.round(6)), file, plain)
    elif path.suffix == ".parquet":
        table.to_parquet(path, row_group_size=len(table))
    else:
        with duckdb.connect(path) as connection:
            connection.from_df(table).create("t")


if __name__ == "__main__":
    shape, rows, columns, *files = sys.argv[1:]
    rng = np.random.default_rng(0)
    table = SHAPES[shape](rng, int(rows), int(columns))
    for path in map(Path, files):
        write(OUTCOMES[path.stem](rng, table) if path.stem in OUTCOMES else table, path)
