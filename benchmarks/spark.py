"""Spark beside DuckDB: the same answers, and their cost. Needs the spark extra.

SQLFS_DATA=path/to/data python -m benchmarks.spark [PART ...]
"""

import json
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import duckdb
import numpy as np
import pandas as pd
from pyspark.sql import SparkSession

import sqlfs
from benchmarks.harness import data_folder, print_heading, print_row, run_parts, scaled
from benchmarks.planted import planted

SETTINGS = {
    "spark.driver.memory": "1g",
    "spark.driver.host": "127.0.0.1",
    "spark.log.level": "OFF",
    "spark.ui.showConsoleProgress": "false",
    "spark.ui.retainedJobs": "100000",
    "spark.ui.retainedStages": "100000",
    "spark.sql.ui.retainedExecutions": "1",
}


@contextmanager
def _spark_and_file() -> Iterator[tuple[SparkSession, Path]]:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[*]").config(map=SETTINGS)
    with builder.getOrCreate() as spark, tempfile.TemporaryDirectory() as folder:
        yield spark, Path(folder, "t.parquet")


def _work_done(spark: SparkSession) -> np.ndarray:
    """Jobs, bytes shuffled and bytes sent to the driver so far, from Spark's own status pages."""
    context = spark.sparkContext

    def listed(kind: str) -> list[dict[str, Any]]:
        with urlopen(f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/{kind}") as f:
            return json.load(f)

    stages = listed("stages")
    sizes = (sum(stage[key] for stage in stages) for key in ("shuffleWriteBytes", "resultSize"))
    return np.array([len(listed("jobs")), *sizes])


def same_answers() -> None:
    print_heading("Table", "Same cuts, counts and selection", "Merits differ by", "Seconds")
    tables = {path.stem: pd.read_csv(path) for path in sorted(data_folder("lanzi").glob("*.csv"))}
    tables["planted, 20,000 x 50"] = duckdb.sql(planted(20_000).query).df()
    with _spark_and_file() as (_, path):
        for name, frame in tables.items():
            frame.to_parquet(path)
            here, there = (sqlfs.select(path, "class", engine=e) for e in ("duckdb", "spark"))
            same = (here.columns, here.best_subsets) == (there.columns, there.best_subsets)
            ours, theirs = (
                sqlfs.rank(path, "class", method="merit", engine=engine)
                .features.set_index("name")
                .merit
                for engine in ("duckdb", "spark")
            )
            apart = (theirs / ours - 1).abs().max()
            print_row(name, same, f"{apart:.0e}", f"{there.seconds:.1f} ({here.seconds:.1f})")


def cost(job: Callable[..., Any], sizes: list[int]) -> None:
    print_heading(
        "Planted rows",
        "DuckDB, s",
        "Spark, s",
        "Ratio",
        "Jobs",
        "Shuffled, MB",
        "To the driver, MB",
        "Columns",
    )
    with _spark_and_file() as (spark, path):
        for rows in sizes:
            table = planted(scaled(rows))
            duckdb.sql(table.query).write_parquet(str(path))
            before = _work_done(spark)
            here, there = (job(path, "class", engine=engine) for engine in ("duckdb", "spark"))
            jobs, shuffled, fetched = _work_done(spark) - before
            print_row(
                f"{rows:,}",
                f"{here.seconds:.1f}",
                f"{there.seconds:.0f}",
                f"{there.seconds / here.seconds:.0f}",
                jobs,
                f"{shuffled / 1e6:.0f}",
                f"{fetched / 1e6:.1f}",
                f"{len(table.true_columns & set(there.selected))} true of {len(there.selected)}",
            )


if __name__ == "__main__":
    parts = {
        "answers": same_answers,
        "select": partial(cost, sqlfs.select, [500_000, 5_000_000]),
        "rank": partial(cost, partial(sqlfs.rank, method="merit"), [100_000]),
    }
    run_parts(__doc__, parts)
