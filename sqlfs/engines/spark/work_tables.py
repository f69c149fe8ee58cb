"""Spark's work tables: local checkpoints that are replayed when lost, and caches for the largest.

A checkpoint has no lineage, so statements on it are cheap to plan, but only the driver's garbage
collector frees it. A cache is freed at once, but Spark plans its lineage again for each statement.
"""

import math
import re
from collections.abc import Callable
from typing import TypeVar

from pyspark.sql import DataFrame, SparkSession

MAX_INTERPRETED_ROWS = 5000
"""Up to this size, compiling a statement takes longer than interpreting it."""
MAX_SMALL_ROWS = 50_000
"""A table up to this size is read as one partition, where grouping it needs no shuffle."""
MAX_CHECKPOINT_ROWS = 1_000_000
"""Above this, scanning a table outweighs planning, and its memory is worth freeing at once."""
_ROWS_PER_PARTITION = 250_000
"""Of a shuffle that is planned in advance. Fewer take less time than to start their task."""
MAX_REPLAYS = 3
"""For one statement: as often as Spark retries a task."""

_WORK_NAME = re.compile(r"sqlfs_work_\w+")
_JOINED = re.compile(r"\bjoin (?!\(values)(\(?\w+)")
_MULTIPLYING = "cross join", "lateral view"
_FINAL_ORDER = re.compile(r"\norder by (?!.*\blimit\b)[^\n]*\Z")
T = TypeVar("T")


def marked(frame: DataFrame, name: str) -> DataFrame:
    """Makes a plan unique. Equal plans share a cache, and dropping either view would free it."""
    return frame.where(f"'{name}' is not null")


class WorkTables:
    def __init__(self, session: SparkSession) -> None:
        self._session = session
        self._partitions = session.conf.get("spark.sql.shuffle.partitions") or "200"
        self._settings: dict[str, str | bool] = {}
        self._statements: dict[str, str] = {}
        """Of every table so far, the oldest first."""
        self._live: set[str] = set()
        self.rows: dict[str, float] = {}
        """The size of each work table and shared frame."""
        self.broadcast: set[str] = set()
        """Tables known to be so small that a join need not shuffle its other side."""

    def run(self, statement: str, action: Callable[[DataFrame], T]) -> T:
        replays = 0
        while True:
            try:
                if replays:
                    self._replay()
                return action(self._plan(statement))
            except Exception as error:
                replays += 1
                if replays > MAX_REPLAYS or "CHECKPOINT_RDD_BLOCK_ID_NOT_FOUND" not in str(error):
                    raise

    def create(self, name: str, statement: str) -> None:
        # A work table's order only helps DuckDB, and to sort, Spark runs the query twice.
        statement = _FINAL_ORDER.sub("", statement)
        self.run(statement, lambda frame: self._store(name, statement, frame))
        self._statements[name] = statement
        self._live.add(name)

    def drop(self, name: str) -> None:
        self._live.discard(name)
        self._session.catalog.dropTempView(name)

    def _largest_input(self, statement: str) -> float:
        return max((self.rows.get(name, 0) for name in _WORK_NAME.findall(statement)), default=0)

    def _plan(self, statement: str) -> DataFrame:
        """On small tables, a statement's time goes into compiling it and scheduling its tasks."""
        rows = self._largest_input(statement)
        is_compiled = rows > MAX_INTERPRETED_ROWS or any(map(statement.__contains__, _MULTIPLYING))
        # Adaptive execution makes each shuffle a job of its own. That pays if a size is unknown.
        is_unknown = rows == math.inf or not self.broadcast.issuperset(_JOINED.findall(statement))
        is_adaptive = rows > MAX_SMALL_ROWS and (is_unknown or "/*+ rebalance" in statement)
        most = math.inf if is_adaptive else rows / _ROWS_PER_PARTITION
        settings: dict[str, str | bool] = {
            "adaptive.enabled": is_adaptive,
            "shuffle.partitions": str(math.ceil(min(int(self._partitions), most)) or 1),
            "codegen.wholeStage": is_compiled,
            "codegen.factoryMode": "FALLBACK" if is_compiled else "NO_CODEGEN",
        }
        for name, value in settings.items() - self._settings.items():
            self._session.conf.set(f"spark.sql.{name}", value)
        self._settings = settings
        return self._session.sql(statement)

    def _store(self, name: str, statement: str, frame: DataFrame) -> None:
        session, is_cached = self._session, self._largest_input(statement) > MAX_CHECKPOINT_ROWS
        if is_cached:
            marked(frame, name).createOrReplaceTempView(name)
            session.catalog.cacheTable(name)
            frame = session.table(name)
            self.rows[name] = frame.count()
            if self.rows[name] > MAX_CHECKPOINT_ROWS:
                return
        checkpoint = frame.localCheckpoint(eager=is_cached)
        # Spark Connect ties a checkpoint to the active session, and this ties it to ours.
        frame = session.sql("select * from {checkpoint}", checkpoint=checkpoint)
        if not is_cached:
            self.rows[name] = frame.count()
        frame = frame.coalesce(1) if self.rows[name] <= MAX_SMALL_ROWS else frame
        frame = frame.hint("broadcast") if name in self.broadcast else frame
        frame.createOrReplaceTempView(name)

    def _replay(self) -> None:
        """Rebuilds the live tables, and temporarily the dropped ones that they were made from."""
        needed = set(self._live)
        for name, statement in reversed(self._statements.items()):
            if name in needed:
                needed.update(_WORK_NAME.findall(statement))
        replayed = {name: text for name, text in self._statements.items() if name in needed}
        try:
            for name, statement in replayed.items():
                self._store(name, statement, self._plan(statement))
        finally:
            for name in replayed.keys() - self._live:
                self.drop(name)
