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


def _noise(seed: int, rows: int, columns: int, *, has_classes: bool) -> pd.DataFrame:
    rng = np.random.default_rng(seed)
    kinds = [
        lambda: rng.normal(size=rows),
        lambda: rng.integers(0, 4, rows),
        lambda: rng.random(rows) < 0.03,
        lambda: rng.integers(0, max(rows // 10, 2), rows).astype(str),
        lambda: np.where(rng.random(rows) < 0.6, np.nan, rng.lognormal(0, 2, rows)),
    ]
    table = pd.DataFrame({f"x{at}": kinds[rng.integers(len(kinds))]() for at in range(columns)})
    if has_classes:
        shares = [[0.5, 0.5], [0.9, 0.1], [0.2] * 5][seed % 3]
        return table.assign(label=rng.choice(len(shares), rows, p=shares))
    amounts = [rng.normal(size=rows), rng.lognormal(0, 2, rows), rng.exponential(size=rows)]
    return table.assign(
        label=amounts[seed % 3] * (rng.random(rows) < (0.2 if seed % 3 == 2 else 1))
    )


def pure_noise(tables: int = 200) -> None:
    empty = {True: 0, False: 0}
    for seed in range(tables):
        has_classes, shape = seed % 2 == 0, np.random.default_rng([seed, 1])
        rows, columns = (
            round(np.exp(shape.uniform(*np.log(span)))) for span in [(80, 8000), (2, 150)]
        )
        table = _noise(seed, rows, columns, has_classes=has_classes)
        task = "classification" if has_classes else "regression"
        group = "subject" if seed % 5 == 0 else None
        if group:
            # Five visits to each subject, whose target and every other column stay the same.
            again = table.loc[table.index // 5].reset_index(names=group)
            table = table.assign(**again[[group, "label", *table.columns[:-1:2]]])
        empty[has_classes] += not sqlfs.select(table, "label", task=task, group=group).selected
    print(
        f"Noise, 80 to 8,000 rows x 2 to 150 mixed columns, a fifth in groups: "
        f"nothing selected in {empty[True]} of "
        f"{tables // 2} tables with classes, and {empty[False]} of {tables // 2} with numbers."
    )
    for screen in (True, False):
        result = sqlfs.validate(
            _noise(0, 200, 500, has_classes=True), "label", judge="c45", screen=screen
        )
        print(
            f"Noise, 200 x 500, screen {screen}: accuracy {result.selected.accuracy:.3f}, "
            f"majority class {result.majority_accuracy:.3f}."
        )


if __name__ == "__main__":
    parts = {folder: partial(held_out_accuracy, folder) for folder in ("lanzi", "more")}
    run_parts(__doc__, {**parts, "planted": planted_seeds, "noise": pure_noise})
