"""How well the default selection generalises, and whether it resists chance.

SQLFS_DATA=path/to/data python -m benchmarks.quality [PART ...]
"""

from functools import partial
from statistics import fmean

import duckdb
import numpy as np
import pandas as pd

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row, run_parts
from benchmarks.planted import planted


def held_out_accuracy(folder: str) -> None:
    print_heading("Table", "Rows", "All columns", "Selected", "Difference", "Columns kept")
    figures = []
    for path in sorted(data_folder(folder).glob("*.csv")):
        result = sqlfs.validate(path, "class", judge="c45", max_rows=10_000)
        columns = len(pd.read_csv(path, nrows=0).columns) - 1
        figures.append(
            (result.all.accuracy, result.selected.accuracy, result.selected.features / columns)
        )
        print_row(path.stem, f"{result.sampled_rows:,}", *_cells(*figures[-1]))
    print_row("**Mean**", "", *_cells(*map(fmean, zip(*figures, strict=True))))


def _cells(with_all: float, selected: float, kept: float) -> list[str]:
    points = 100 * (selected - with_all)
    return [f"{100 * with_all:.1f}", f"{100 * selected:.1f}", f"{points:+.2f}", f"{kept:.0%}"]


def planted_seeds(seeds: int = 20) -> None:
    exact = 0
    for seed in range(seeds):
        table = planted(20_000, seed=seed)
        result = sqlfs.select(duckdb.sql(table.query), "class", seed=seed)
        exact += set(result.selected) == table.true_columns
    print(f"Planted table, 20,000 x 50: exactly the true columns for {exact} of {seeds} seeds.")


def pure_noise(seeds: int = 40) -> None:
    def noise(seed: int, rows: int, columns: int) -> pd.DataFrame:
        rng = np.random.default_rng(seed)
        values = (
            rng.normal(size=(rows, columns)) if seed % 2 else rng.integers(0, 4, (rows, columns))
        )
        return pd.DataFrame(values).assign(label=rng.integers(0, 2, rows))

    for job in (sqlfs.select, sqlfs.rank):
        empty = sum(not job(noise(seed, 1000, 10), "label").selected for seed in range(seeds))
        print(f"Noise, 1,000 x 10: {job.__name__} selects nothing for {empty} of {seeds} seeds.")
    for screen in (True, False):
        result = sqlfs.validate(noise(1, 200, 500), "label", judge="c45", screen=screen)
        print(
            f"Noise, 200 x 500, screen {screen}: accuracy {result.selected.accuracy:.3f}, "
            f"majority class {result.majority_accuracy:.3f}."
        )


if __name__ == "__main__":
    parts = {folder: partial(held_out_accuracy, folder) for folder in ("lanzi", "more")}
    run_parts(__doc__, {**parts, "planted": planted_seeds, "noise": pure_noise})
