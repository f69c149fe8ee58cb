"""`select`'s own D2 against `validate`'s, and what `validate` costs."""

import time
from typing import Any

import numpy as np
import pandas as pd

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled

AGREEMENT = 0.03
HEADINGS = "Table", "Rows", "`select`", "`validate`", "All columns", "Seconds", "Ratio", "Verdict"


def _compare(name: str, source: Any, **options: Any) -> float:
    """Seconds are those of the CPU, on one thread. Returns the gap between the two D2."""
    started = time.process_time()
    selection = sqlfs.select(source, "target", threads=1, **options)
    selecting = time.process_time() - started
    validation = sqlfs.validate(source, "target", threads=1, **options)
    validating = time.process_time() - started - selecting
    figures = (f"{each.d2:.3f}" for each in (selection, validation.selected, validation.all))
    cost = f"{selecting:.1f}, {validating:.1f}", f"{validating / selecting:.1f}"
    print_row(name, f"{selection.rows:,}", *figures, *cost, validation.verdict.split(":")[0])
    return abs(selection.d2 - validation.selected.d2)


def agreement() -> None:
    print_heading(*HEADINGS)
    gaps = [
        _compare(path.name.split(".")[0], path, task=path.suffixes[0][1:])
        for path in sorted(data_folder("modern").glob("*.parquet"))
    ]
    print(f"\nWithin {AGREEMENT}: {sum(gap <= AGREEMENT for gap in gaps)} of {len(gaps)}")


def classes() -> None:
    """Six of thirty columns tell a hundred classes apart."""
    rng, rows = np.random.default_rng(0), scaled(20_000)
    labels, values = rng.integers(0, 100, rows), rng.normal(size=(rows, 30))
    values[:, :6] += 1.5 * rng.normal(size=(100, 6))[labels]
    table = pd.DataFrame(values).add_prefix("x").assign(target=labels)
    print_heading(*HEADINGS)
    _compare("100 classes", table, task="classification")


if __name__ == "__main__":
    run_parts(__doc__, {"agreement": agreement, "classes": classes})
