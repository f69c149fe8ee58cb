"""Contextual merit beside a plain window query and two ReliefF packages, all timed in-process.

python -m benchmarks.merit_speed [PART ...]

Needs skrebate and fast-select. The parts `plain` and `sampled` wait minutes for the other side.
"""

import resource
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pandas as pd
from scipy.special import ndtri

import sqlfs
from benchmarks.harness import run_parts

NAMES = [f"x{index}" for index in range(36)]
INFORMATIVE = {"x5", "x11", "x20", "x33"}
NEIGHBOURS = 11

Ranker = Callable[[pd.DataFrame], list[str] | None]
"""Returns the columns, best first, unless it only finds the neighbours."""


class Timing(NamedTuple):
    wall: float
    cpu: float
    found: bool | None

    def __str__(self) -> str:
        first = "" if self.found is None else f", informative columns first: {self.found}"
        return f"{self.wall:.2f} s ({self.cpu:.2f} s of CPU){first}"


def make_table(rows: int, columns: int = len(NAMES)) -> pd.DataFrame:
    """Uniform columns, and three equal classes cut from the sum of the informative ones."""
    frame = pd.DataFrame(np.random.default_rng(0).random((rows, columns))).add_prefix("x")
    frame["class"] = pd.qcut(frame[sorted(INFORMATIVE)].sum(axis=1), 3, labels=False)
    return frame


def ours(frame: pd.DataFrame, **options: Any) -> list[str]:
    ranking = sqlfs.rank(frame, target="class", method="merit", **options)
    return [column.name for column in ranking.columns]


def plain_window_query(frame: pd.DataFrame) -> None:
    scaled = (2 * frame[NAMES]).assign(id=range(len(frame)), label=frame["class"])
    distance = " + ".join(f"least(abs(a.{name} - b.{name}), 1)" for name in NAMES)
    with duckdb.connect() as connection:
        connection.execute("set enable_progress_bar = false")
        connection.from_df(scaled).create("points")
        connection.execute(f"""
            select sum(distance) from (
                select
                    {distance} as distance,
                    row_number() over (partition by a.id order by distance, b.id) as place
                from points as a join points as b on a.label <> b.label
            )
            where place <= {NEIGHBOURS}
        """).fetchall()


def scikit_rebate(frame: pd.DataFrame) -> list[str]:
    from skrebate import ReliefF

    return by_importance(ReliefF(n_neighbors=NEIGHBOURS), frame)


def fast_select(frame: pd.DataFrame) -> list[str]:
    from fast_select import ReliefF

    return by_importance(ReliefF(n_neighbors=NEIGHBOURS, backend="cpu"), frame)


def by_importance(relief: Any, frame: pd.DataFrame) -> list[str]:
    relief.fit(frame[NAMES].to_numpy(), frame["class"].to_numpy())
    return [NAMES[index] for index in np.argsort(-relief.feature_importances_)]


def timed(rank: Ranker, frame: pd.DataFrame) -> Timing:
    """The best of up to three warm runs; one that takes over ten seconds is not repeated."""
    rank(make_table(300))
    timings: list[Timing] = []
    while len(timings) < 3 and not (timings and timings[0].wall > 10):
        wall, cpu = time.perf_counter(), time.process_time()
        order = rank(frame)
        found = None if order is None else set(order[: len(INFORMATIVE)]) == INFORMATIVE
        timings.append(Timing(time.perf_counter() - wall, time.process_time() - cpu, found))
    return min(timings)


def compare(
    rows: int, our_side: Ranker, peer: Ranker, wanted: float, *, normal: bool = False
) -> None:
    frame = make_table(rows)
    if normal:
        frame[NAMES] = ndtri(frame[NAMES].rank() / (rows + 1))
    mine, theirs = timed(our_side, frame), timed(peer, frame)
    ratio = theirs.wall / mine.wall
    print(f"{rows:,} x {len(NAMES)}\n  sqlfs: {mine}\n  {peer.__name__}: {theirs}")
    print(
        f"  {ratio:.2f} times the speed ({theirs.cpu / mine.cpu:.2f} by CPU time); "
        f"wanted {wanted:.2f}: {'met' if ratio >= wanted else 'missed'}",
        flush=True,
    )


def million_rows() -> None:
    timing = timed(partial(ours, memory_limit="2GB"), make_table(1_000_000))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"1,000,000 x {len(NAMES)}, memory limit 2GB\n  sqlfs: {timing}")
    print(f"  peak of the process so far, with the frame: {peak:.2f} GiB", flush=True)


def widths() -> None:
    for columns in (125, 250, 500, 1000):
        timing = timed(all_pairs, make_table(2000, columns))
        print(
            f"2,000 x {columns:,}: {timing}; {1000 * timing.cpu / columns:.1f} ms of CPU a column"
        )


all_pairs = partial(ours, raw=True, sample="all")
PARTS: dict[str, Callable[[], None]] = {
    "million": million_rows,
    "widths": widths,
    "rebate": partial(compare, 1924, all_pairs, scikit_rebate, 20),
    "compiled": partial(compare, 8000, all_pairs, fast_select, 1 / 2.5),
    "sampled": partial(compare, 100_000, ours, fast_select, 3),
    "normal": partial(compare, 100_000, partial(ours, sample=1000), fast_select, 12, normal=True),
    "plain": partial(compare, 8000, all_pairs, plain_window_query, 40),
}


if __name__ == "__main__":
    run_parts(__doc__, PARTS)
