"""The Spark engine. It works in a session of its own, beside the one that holds the rows."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from sqlfs.engines.base import Arrays, Engine, Row
from sqlfs.engines.spark import jvm as spark_jvm
from sqlfs.engines.table import Column, Family, Table
from sqlfs.errors import EngineError

SMALL_ROWS = 50_000
"""A table up to this size is kept in one partition, where grouping it needs no shuffle."""

_FAMILIES = {
    **dict.fromkeys(["tinyint", "smallint", "int", "bigint"], Family.INTEGER),
    **dict.fromkeys(["float", "double"], Family.FLOAT),
    **dict.fromkeys(["date", "timestamp", "timestamp_ntz", "interval"], Family.TEMPORAL),
    **dict.fromkeys(["string", "char", "varchar", "void"], Family.TEXT),
    "decimal": Family.DECIMAL,
    "boolean": Family.BOOLEAN,
}
# A new session inherits the application's defaults, so all that bears on our SQL is set.
_SETTINGS = {
    "ansi.enabled": "true",
    "ansi.enforceReservedKeywords": "false",
    "caseSensitive": "true",
    "crossJoin.enabled": "true",
    "parser.escapedStringLiterals": "false",
    "parser.quotedRegexColumnNames": "false",
    "session.timeZone": "UTC",
    "timestampType": "TIMESTAMP_LTZ",
    # Spark's guess at a work table's size can be far too low; only a measured one is trusted.
    "autoBroadcastJoinThreshold": "-1",
    "adaptive.autoBroadcastJoinThreshold": "10m",
    "maxSinglePartitionBytes": str(2**63 - 1),
    # It takes more than linear time in a statement's columns, and finds nothing in ours.
    "constraintPropagation.enabled": "false",
    # Java interprets a longer method; past this, Spark generates several short ones instead.
    "codegen.hugeMethodLimit": "8000",
}
_WORK_NAME = re.compile(r"sqlfs_work_\w+")


def _family(sql_type: str) -> Family:
    if sql_type.startswith("decimal") and sql_type.endswith(",0)"):
        return Family.INTEGER
    return _FAMILIES.get(re.split(r"[ (<]", sql_type)[0], Family.UNUSABLE)


class SparkEngine(Engine):
    dialect = "spark"
    rows_per_statement = 20_000_000

    def __init__(self, host: SparkSession) -> None:
        super().__init__()
        self._session = host.newSession()
        for name, value in _SETTINGS.items():
            self._session.conf.set(f"spark.sql.{name}", value)
        self._partitions = self._session.conf.get("spark.sql.shuffle.partitions") or "200"
        self._blocks: dict[str, Any] = {}
        """The RDD that holds each work table."""
        self._large: set[str] = set()

    def translate(self, error: Exception) -> BaseException:
        cause = spark_jvm.cause(error)
        if "OutOfMemory" in str(error):
            return EngineError(
                f"Spark ran out of memory: {cause} Raise spark.executor.memory or, with a local "
                "master, set SPARK_DRIVER_MEMORY, such as to 4g."
            )
        return EngineError(cause)

    def rows(self, statement: str) -> list[Row]:
        with self.running(statement):
            return [tuple(row) for row in self._plan(statement).collect()]

    def arrays(self, statement: str) -> Arrays:
        with self.running(statement):
            frame = self._plan(statement)
            rows = frame.collect()
            return {
                name: np.array([row[place] for row in rows], float if kind == "double" else int)
                for place, (name, kind) in enumerate(frame.dtypes)
            }

    def _plan(self, statement: str) -> DataFrame:
        """On small tables, a statement's time goes into scheduling its stages and tasks."""
        is_large = not self._large.isdisjoint(_WORK_NAME.findall(statement))
        conf = self._session.conf
        conf.set("spark.sql.adaptive.enabled", is_large)
        conf.set("spark.sql.shuffle.partitions", self._partitions if is_large else "1")
        return self._session.sql(statement)

    def create_work_table(self, name: str, statement: str) -> None:
        with self.running(f"cache table {name} as {statement}"):
            # A work table's order only helps DuckDB, and to sort, Spark runs the query twice.
            self._store(name, spark_jvm.unsorted(self._plan(statement)))

    def _store(self, name: str, frame: DataFrame) -> None:
        stored = self._checkpoint(name, frame)
        blocks, cores = self._blocks[name], self._session.sparkContext.defaultParallelism
        if blocks.count() <= SMALL_ROWS:
            stored = stored.coalesce(1)
        else:
            self._large.add(name)
            if blocks.getNumPartitions() == 1 < cores:
                # Numbering all rows leaves them in one partition, which one core would scan.
                try:
                    stored = self._checkpoint(name, stored.repartition(cores))
                    self._blocks[name].count()
                finally:
                    spark_jvm.free(blocks)
        spark_jvm.moved_to(self._session, stored).createTempView(name)

    def _checkpoint(self, name: str, frame: DataFrame) -> DataFrame:
        # A cached table would keep its lineage, which grows with each table derived from another
        # and which Spark plans again for every statement.
        stored = frame.localCheckpoint(eager=False)
        self._blocks[name] = spark_jvm.blocks_of(stored)
        return stored

    def drop_work_table(self, name: str) -> None:
        if name in self._blocks:
            with self.running(f"uncache table {name}"):
                spark_jvm.free(self._blocks.pop(name))
                self._session.catalog.dropTempView(name)

    def register(self, frame: DataFrame) -> str:
        """Makes another session's frame visible under a work name until `close`.

        A large table is scanned where it lies. Anything computed may be costly, or give other
        rows each time, so it runs once, under the settings of its own session.
        """
        name = next(self._work_names)
        with self.running(f"-- register a DataFrame as {name}"):
            if spark_jvm.is_plain_scan(frame) and frame.count() > SMALL_ROWS:
                self._large.add(name)
                spark_jvm.moved_to(self._session, frame).createTempView(name)
            else:
                self._work_tables[name] = None
                self._store(name, frame)
        return name

    def describe(self, relation: str) -> Table:
        statement = f"select * from {relation}"
        with self.running(f"describe {statement}"):
            described = self._session.sql(statement).dtypes
        columns = (
            Column(name, self._reference(name), sql_type.upper(), _family(sql_type))
            for name, sql_type in described
        )
        return Table(relation, tuple(columns))

    def quote(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def _reference(self, name: str) -> str:
        quoted = self.quote(name)
        return f"identifier({self.literal(quoted)})" if "${" in name else quoted

    def literal(self, text: str) -> str:
        # Spark replaces ${...} even within quotes, and `score --sql` runs in the user's session.
        escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("${", "\\u0024{")
        return f"'{escaped}'"

    def as_seconds(self, column: Column) -> str:
        if column.sql_type == "DATE":
            return f"(cast(unix_date({column.sql}) as double) * 86400)"
        is_span = column.sql_type.startswith("INTERVAL")
        moment = f"timestamp_seconds(0) + {column.sql}" if is_span else column.sql
        return f"(cast(unix_micros(cast({moment} as timestamp)) as double) / 1000000)"

    def without_nan(self, number: str) -> str:
        return f"nanvl({number}, null)"

    def as_text(self, column: Column) -> str:
        # Adding zero turns -0.0 into 0.0. The cast also drops a collation.
        value = f"{self.as_number(column)} + 0" if column.family is Family.FLOAT else column.sql
        return f"cast({value} as string)"

    def fingerprint(self, values: Sequence[str]) -> str:
        return f"shiftrightunsigned(xxhash64({', '.join(values)}), 2)"

    def close(self) -> None:
        # The views go with the session. Dropping the source's would uncache the user's frame.
        for work_table in list(self._work_tables):
            with suppress(EngineError):
                self.release(work_table)
