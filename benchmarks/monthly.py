"""How steady a selection is from month to month, and what that costs. Needs the bench extra.

SQLFS_DATA=path/to/data python -m benchmarks.monthly
"""

import tempfile
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pandas as pd

import sqlfs
from benchmarks.boosting import HeldOut
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled


def _jaccard(first: sqlfs.Selection, second: sqlfs.Selection) -> float:
    either = {*first.selected, *second.selected}
    return len({*first.selected} & {*second.selected}) / len(either) if either else 1.0


def flights() -> None:
    table = pd.read_parquet(data_folder("modern") / "flights_late.classification.parquet")
    months = [rows.sample(scaled(len(rows)), random_state=0) for _, rows in table.groupby("month")]
    judges = [HeldOut(rows, True, len(rows), seed=0) for rows in months]
    print_heading("Selection", "Overlap (Jaccard)", "Columns", "Its D2", "LightGBM's D2")
    d2s = []
    for label, prefer_run in [("Free", None), ("`--prefer-run latest`", "latest")]:
        with tempfile.TemporaryDirectory() as folder:
            store = Path(folder, "runs.duckdb")
            runs = [sqlfs.select(m, "target", results=store, prefer_run=prefer_run) for m in months]
        judged = (judge.d2(run.selected) for judge, run in zip(judges, runs, strict=True))
        d2s.append((fmean(run.d2 for run in runs), fmean(judged)))
        overlap = fmean(_jaccard(*pair) for pair in pairwise(runs))
        size = fmean(len(run.selected) for run in runs)
        print_row(label, f"{overlap:.2f}", f"{size:.1f}", *(f"{d2:.4f}" for d2 in d2s[-1]))
    print_row("Change", "", "", *(f"{new / old - 1:+.1%}" for old, new in zip(*d2s, strict=True)))


if __name__ == "__main__":
    run_parts(__doc__, {"flights": flights})
