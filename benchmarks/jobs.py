"""Every job, by every interface, on a table and on ten times its rows. Needs pyarrow.

python -m benchmarks.jobs [--quick] [SHAPE ...]

The command line is timed as a whole, on a database. Python and the estimators are timed as one
call on a pandas frame, without the imports. A summary follows the tables of the shapes.

--quick times the floats at both sizes by the command line, and the other shapes only at the larger
size, by one interface for each job in turn. So each job still meets every shape and interface.
"""

import multiprocessing
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.harness import chosen_parts, print_heading, print_row, scaled
from benchmarks.processes import Run, command, python

ROWS = 10_000
TIMEOUT = 120
SHAPES = ("floats", "text", "missing", "flags", "100-classes", "2000-classes", "number", "csv")
# These have the columns of the floats, so another outcome would make the same table of them.
OTHER_TARGETS = ("100-classes", "2000-classes", "number")
OUTCOMES = ("counts", "survival")
SHELL, PYTHON, ESTIMATOR = "command line", "Python", "estimator"

# Each call gets a process of its own, for its peak memory, but the libraries are imported once.
_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["benchmarks.on_a_frame", "matplotlib.figure"])

Timings = dict[tuple[str, str], Run]
"""By a job's title and the interface."""


class Job(NamedTuple):
    work: str
    """Its name in `on_a_frame`."""
    title: str
    arguments: list[object]

    @property
    def ways(self) -> list[str]:
        if not self.arguments:
            return [PYTHON]
        return [SHELL, PYTHON, *[ESTIMATOR] * (self.arguments[0] in ("select", "rank"))]


def _jobs(table: Path) -> list[Job]:
    """In order: the later ones read what `select` stored, and the table that `load` made."""
    runs = table.with_name("runs.duckdb")
    rows, counts, survival = ([table.with_stem(x), "--target=target"] for x in ("t", *OUTCOMES))
    loaded, on = ["--table=loaded", "--replace"], "--on=loaded"
    return [
        Job("select", "`select`", ["select", *rows, "--results", runs]),
        Job("counts", "`select --exposure`", ["select", *counts, "--exposure=exposure"]),
        Job("survival", "`select --event`", ["select", *survival, "--event=event"]),
        Job("judge", "`select --judge boosting`", ["select", *rows, "--judge=boosting"]),
        Job("rank", "`rank`", ["rank", *rows]),
        Job("rank-merit", "`rank --method merit`", ["rank", *rows, "--method=merit"]),
        Job("validate", "`validate`", ["validate", *rows]),
        Job("score", "`score`", ["score", *rows, *(f"--feature=x{at}" for at in range(5))]),
        Job("load", "`load` of a CSV", ["load", table.with_suffix(".csv"), runs, *loaded]),
        Job("report", "`report`", ["report", runs, "--output", table.with_suffix(".html")]),
        Job("apply", "`apply --into`", ["apply", runs, "--into=applied", "--replace"]),
        Job("check", "`check`", ["check", runs, on]),
        Job("predict", "`apply --predict`", ["apply", runs, on, "--predict", "--view=scored"]),
        Job("read-view", "Reading all of that view", []),
    ]


def _timed_call(work: str, file: Path) -> Run:
    from benchmarks.on_a_frame import seconds_of

    warnings.simplefilter("ignore")
    try:
        seconds = seconds_of(work, file)
    except Exception as error:
        return Run(0, 0, {}, str(error).partition("\n")[0] or repr(error))
    return Run(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024, {}, None)


def _timed(job: Job, way: str, file: Path) -> Run:
    if way == SHELL:
        return command(*job.arguments, timeout=TIMEOUT)
    with _FORKS.Pool(1) as pool:
        call = pool.apply_async(_timed_call, (job.work + "-estimator" * (way == ESTIMATOR), file))
        call.wait(TIMEOUT)
        return call.get() if call.ready() else Run(TIMEOUT, 0, {}, f"over {TIMEOUT} s")


def _quick_ways(job: Job, shape: str, turn: int) -> list[str]:
    if shape in ("floats", "csv"):
        return job.ways[:1]
    own = job.ways[(SHAPES.index(shape) + turn) % len(job.ways)]
    # Only the command line stores the run that later jobs need.
    return [*dict.fromkeys([SHELL, own])] if job.work == "select" else [own]


def _runs(shape: str, rows: int, is_quick: bool) -> Iterator[tuple[tuple[str, str], Run]]:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "t.csv" if shape == "csv" else "t.duckdb")
        outcomes = () if shape in OTHER_TARGETS else OUTCOMES
        files = dict.fromkeys([table, table.with_suffix(".csv"), *map(table.with_stem, outcomes)])
        made_as, columns = "floats" if shape == "csv" else shape, 1000 if shape == "flags" else 50
        python("-m", "benchmarks.shapes", made_as, rows, columns, *files).checked()
        for turn, job in enumerate(_jobs(table)):
            file = table.with_stem(job.work) if job.work in OUTCOMES else table
            ways = _quick_ways(job, shape, turn) if is_quick else job.ways
            for way in ways if file in files else ():
                yield (job.title, way), _timed(job, way, file)


def _seconds(run: Run | None) -> str:
    return "" if run is None else run.error or f"{run.seconds:.2f}"


def every_job(shape: str, rows: int, is_quick: bool) -> tuple[Timings, Timings]:
    print_heading("Job", "By", f"{rows:,} rows, s", f"{10 * rows:,} rows, s", "Growth", "Peak MB")
    smalls = {} if is_quick and shape != "floats" else dict(_runs(shape, rows, is_quick))
    larges = {}
    for names, large in _runs(shape, 10 * rows, is_quick):
        small, larges[names] = smalls.get(names), large
        has_both = small and not (small.error or large.error)
        growth = f"{large.seconds / small.seconds:.1f}" if has_both else ""
        print_row(*names, _seconds(small), _seconds(large), growth, large.megabytes)
    return smalls, larges


def summary(shapes: dict[str, tuple[Timings, Timings]], rows: int) -> None:
    """The first shape by a job's first interface, and its slowest large run or a failed one."""
    first, (smalls, larges) = next(iter(shapes.items()))
    sizes = f"{rows:,} rows of {first}, s", f"{10 * rows:,} rows, s"
    print_heading("Job", *sizes, "The slowest shape", "Seconds", "Peak MB of any")
    for job in _jobs(Path("t")):
        runs = {
            shape if way == job.ways[0] else f"{shape}, by {way}": run
            for shape, (_, timings) in shapes.items()
            for (title, way), run in timings.items()
            if title == job.title
        }
        if runs:
            worst = max(runs, key=lambda name: (bool(runs[name].error), runs[name].seconds))
            plain = (_seconds(each.get((job.title, job.ways[0]))) for each in (smalls, larges))
            peak = max(run.megabytes for run in runs.values())
            print_row(job.title, *plain, worst, _seconds(runs[worst]), f"{peak:,}")


def main() -> None:
    started, is_quick, shapes = time.perf_counter(), "--quick" in sys.argv, {}
    sys.argv[:] = [each for each in sys.argv if each != "--quick"]
    for shape in chosen_parts(__doc__, SHAPES):
        print(f"\n## {shape}\n", flush=True)
        shapes[shape] = every_job(shape, scaled(ROWS), is_quick)
    print("\n## Summary\n")
    summary(shapes, scaled(ROWS))
    print(f"\nThis took {(time.perf_counter() - started) / 60:.1f} minutes.")


if __name__ == "__main__":
    main()
