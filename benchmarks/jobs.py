"""Every job, by every way in, on a table and on one of ten times the rows. Needs the bench extra.

python -m benchmarks.jobs [SHAPE ...]

The command line is timed as a whole, on a database. Python and the estimators are timed as one
call on a pandas frame, without the imports.
"""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.harness import print_heading, print_row, run_parts, scaled
from benchmarks.processes import Run, command, made, python

ROWS = 10_000
TIMEOUT = 120
SHAPES = ("floats", "text", "missing", "flags", "100-classes", "2000-classes", "number")


def _runs(shape: str, rows: int, suffix: str) -> Iterator[tuple[tuple[str, str], Run]]:
    with tempfile.TemporaryDirectory() as folder:
        columns, runs = 1000 if shape == "flags" else 50, Path(folder, "runs.duckdb")
        files = {
            each: made(shape, rows, columns, Path(folder, f"t{each}")) for each in {suffix, ".csv"}
        }
        rows_of = files[suffix], "--target", "target"
        for job, arguments in {
            "select": ["select", *rows_of, "--results", runs],
            "rank": ["rank", *rows_of],
            "rank-merit": ["rank", *rows_of, "--method", "merit"],
            "validate": ["validate", *rows_of],
            "score": ["score", *rows_of, *(f"--feature=x{index}" for index in range(5))],
            "load": ["load", files[".csv"], runs],
            "report": ["report", runs, "--output", Path(folder, "t.html")],
            "apply": ["apply", runs, "--into", "applied"],
        }.items():
            yield (job, "command line"), command(*arguments, timeout=TIMEOUT)
            ways = {"Python": job}
            if arguments[0] in ("select", "rank"):
                ways["estimator"] = f"{job}-estimator"
            for way, work in ways.items():
                run = python("-m", "benchmarks.on_a_frame", work, files[suffix], timeout=TIMEOUT)
                yield (job, way), run._replace(seconds=run.printed.get("seconds", run.seconds))


def every_job(shape: str, suffix: str = ".duckdb") -> None:
    rows = scaled(ROWS)
    print_heading("Job", "By", f"{rows:,} rows, s", f"{10 * rows:,} rows, s", "Growth", "Peak MB")
    small = dict(_runs(shape, rows, suffix))
    for names, large in _runs(shape, 10 * rows, suffix):
        both = small[names], large
        growth = "" if any(run.error for run in both) else f"{large.seconds / both[0].seconds:.1f}"
        print_row(*names, *(r.error or f"{r.seconds:.2f}" for r in both), growth, large.megabytes)


if __name__ == "__main__":
    parts = {shape: partial(every_job, shape) for shape in SHAPES}
    run_parts(__doc__, {**parts, "csv": partial(every_job, "floats", ".csv")})
