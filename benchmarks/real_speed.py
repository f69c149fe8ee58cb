"""`sqlfs select` as a whole command beside model fits, on wide tables and under its limits."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import geometric_mean, median
from timeit import timeit

import lightgbm
import pandas as pd

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row, scaled
from benchmarks.processes import Run, command, made, python

WEAK_CAUSES = 20
MAX_COLUMNS = 50_000  # The limit, which the target puts the table one past.


def _select(source: Path, *options: object) -> Run:
    return command("select", source, "--target", "target", *options)


def _fit(work: str, source: Path) -> float:
    return float(python("-m", "benchmarks.on_a_frame", work, source).checked().printed["seconds"])


def _found(run: Run, causes: int) -> str:
    if run.error:
        return run.error
    selected = run.printed["selected"]
    return f"{sum(int(name[1:]) < causes for name in selected)} true of {len(selected)}"


def against_elimination() -> None:
    """The others are timed on a frame that they have loaded."""
    print_heading("Table", "`select`, s", "LightGBM fits", "RFECV, s", "Times `select`")
    ratios = []
    for name in ("flights_late", "readmission"):
        path = data_folder("modern") / f"{name}.classification.parquet"
        ours, fit, rfecv = (
            _select(path).checked().seconds,
            _fit("lightgbm", path),
            _fit("rfecv", path),
        )
        ratios.append(rfecv / ours)
        print_row(name, f"{ours:.2f}", f"{ours / fit:.2f}", f"{rfecv:.1f}", f"{ratios[-1]:.1f}")
    print_row("**Geometric mean**", "", "", "", f"{geometric_mean(ratios):.1f}")


def large_against_a_fit() -> None:
    """Each is the median of three runs, taken in turns."""
    print_heading("Table", "`select`, s", "LightGBM, s", "Fits")
    for name in ("grocery_discount", "shelf_display"):
        path = data_folder("large") / f"{name}.classification.parquet"
        runs = [(_select(path).checked().seconds, _fit("lightgbm", path)) for _ in range(3)]
        ours, fit = map(median, zip(*runs, strict=True))
        print_row(name, f"{ours:.2f}", f"{fit:.2f}", f"{ours / fit:.2f}")


def wide_against_a_fit() -> None:
    """Both are one call on a frame, on one thread."""
    print_heading("Table", "Columns", "`select`, s", "LightGBM, s", "Fits")
    ratios = []
    for path in sorted(data_folder("wide").glob("*.parquet")):
        (name, task, _), table = path.name.split("."), pd.read_parquet(path)
        kind = lightgbm.LGBMRegressor if task == "regression" else lightgbm.LGBMClassifier
        values, model = table.drop(columns="target").to_numpy(), kind(n_jobs=1, verbose=-1)
        ours = timeit(partial(sqlfs.select, table, "target", task=task, threads=1), number=1)
        fit = timeit(partial(model.fit, values, table["target"]), number=1)
        ratios.append(ours / fit)
        print_row(name, f"{values.shape[1]:,}", f"{ours:.2f}", f"{fit:.2f}", f"{ours / fit:.1f}")
    print_row("**Geometric mean**", "", "", "", f"{geometric_mean(ratios):.1f}")


def weak_causes() -> None:
    rows = scaled(3_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = made("weak-causes", rows, 50, Path(folder, "t.duckdb"))
        run, fit = _select(path).checked(), _fit("lightgbm", path)
    print_heading("Correlated floats", "`select`, s", "LightGBM fits", "Peak MB", "Columns")
    cells = f"{run.seconds:.1f}", f"{run.seconds / fit:.2f}", run.megabytes
    print_row(f"{rows:,} x 50, {WEAK_CAUSES} weak causes", *cells, _found(run, WEAK_CAUSES))


def many_floats() -> None:
    print_heading("CSV of floats", "Seconds", "Times the first", "Peak MB", "Columns")
    first = None
    for columns in (scaled(2000), scaled(20_000), MAX_COLUMNS):
        with tempfile.TemporaryDirectory() as folder:
            run = _select(made("floats", 100, columns, Path(folder, "t.csv")))
        first = first or run
        cells = f"{run.seconds:.1f}", f"{run.seconds / first.seconds:.1f}", run.megabytes
        print_row(f"100 x {columns:,} and the target", *cells, _found(run, 5))


def limits() -> None:
    print_heading("Floats", "Option", "Seconds", "Peak MB", "Stopped", "Columns")
    for rows, columns, file, option in [
        (scaled(300_000), 300, "t.duckdb", "--time-limit=3"),
        (scaled(2_000_000), 50, "one row group.parquet", "--memory-limit=300MB"),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            run = _select(made("floats", rows, columns, Path(folder, file)), option)
        cells = f"{run.seconds:.1f}", run.megabytes, run.printed.get("stopped", ""), _found(run, 5)
        print_row(f"{rows:,} x {columns}, {file}", f"`{option}`", *cells)
