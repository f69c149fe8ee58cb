"""Selects from a Parquet file on a cluster of its own, and ends one executor on the way.

python lose_executor.py FILE prints the result, with how often work tables were rebuilt.
"""

import json
import sys
from contextlib import suppress

import psutil

import sqlfs
from sqlfs.engines.spark import work_tables
from sqlfs.engines.spark.sessions import start_session

ended, replays, made = [], [], []
create, replay = work_tables.WorkTables.create, work_tables.WorkTables._replay


def executor_with_the_last_table(spark):
    context = spark.sparkContext._jsc
    spark.range(1).collect()  # A new job refreshes what the scheduler knows of the blocks.
    held = context.getPersistentRDDs()
    holder = context.sc().getPreferredLocs(held[max(held)].rdd(), 0).head().executorId()
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if f"--executor-id {holder} " in " ".join(child.cmdline()):
                return child
    raise AssertionError(f"executor {holder} is no child of this process")


def create_then_end_an_executor(tables, name, statement):
    create(tables, name, statement)
    made.append(name)
    if len(made) == 3:
        ended.append(executor_with_the_last_table(spark))
        ended[0].kill()


work_tables.WorkTables.create = create_then_end_an_executor
work_tables.WorkTables._replay = lambda tables: replays.append(replay(tables))
with start_session("local-cluster[2,1,1024]") as spark:
    # A computed frame, which sqlfs caches.
    result = sqlfs.select(spark.read.parquet(sys.argv[1]).repartition(2), "class")
print(json.dumps(result.to_dict() | {"ended": len(ended), "replays": len(replays)}))
