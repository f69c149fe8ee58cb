"""The Spark engine. It works in a session of its own, beside the one that holds the rows."""

import json
import math
import re
from collections.abc import Sequence

import numpy as np
from pyspark.sql import DataFrame, SparkSession

from sqlfs.engines.base import Arrays, Engine, Row
from sqlfs.engines.functions import Functions
from sqlfs.engines.spark import work_tables
from sqlfs.engines.spark.sessions import cause, release
from sqlfs.engines.table import Column, Family, Table
from sqlfs.engines.templates import comma_list, union_all
from sqlfs.errors import EngineError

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
    # This optimisation is slow on many columns, and gains nothing on our statements.
    "constraintPropagation.enabled": "false",
    # Past the default of 100 columns, a profile's aggregates take three times as long.
    "codegen.maxFields": "2000",
    # Java interprets a longer method; past this, Spark generates several short ones instead.
    "codegen.hugeMethodLimit": "8000",
    # Else a cached table keeps all the partitions of its last shuffle, however few its rows.
    "optimizer.canChangeCachedPlanOutputPartitioning": "true",
    # Spark writes out every statement's plan for its UI, and this form is the cheapest.
    "ui.explainMode": "simple",
}
_PLAIN_STEP = re.compile(
    r"AdaptiveSparkPlan .*|ColumnarToRow|Project \[(?!.* AS )[^(]*"
    r"|Filter (?!.*\w(?<!isnull)(?<!isnotnull)(?<!cast)\().*"
)
_ARRAY_TYPES = {"double": float, "string": object}
_UPLOADED = {"f": "double", "i": "bigint", "O": "string"}
# The driver needs many times a statement's size to parse it.
_VALUES_PER_UPLOAD = 200_000
# About the size up to which Spark broadcasts a table that it has measured.
_MAX_BROADCAST_CHARACTERS = 10_000_000
_STORED_ROWS = ("FileScan parquet", "FileScan orc", "InMemoryTableScan", "Scan In-memory table")


def _family(sql_type: str) -> Family:
    if sql_type.startswith("decimal") and sql_type.endswith(",0)"):
        return Family.INTEGER
    return _FAMILIES.get(re.split(r"[ (<]", sql_type)[0], Family.UNUSABLE)


class SparkEngine(Engine):
    dialect = "spark"
    rows_per_statement = 20_000_000
    functions = Functions(
        item_of_list="(cast(split('{}', ',') as array<bigint>))[cast({} as integer)]",
        month_of_seconds="month(timestamp_seconds({}))",
    )

    def __init__(self, host: SparkSession) -> None:
        super().__init__()
        if not hasattr(type(host), "newSession"):
            raise EngineError("Spark Connect needs pyspark 4.3 or later. Upgrade it.")
        try:
            self._session = self.new_session(host)
            for name, value in _SETTINGS.items():
                self._session.conf.set(f"spark.sql.{name}", value)
        except Exception as error:
            self.close()
            raise EngineError(
                f"The SparkSession does not answer ({cause(error)}). If it has been stopped, start "
                "another."
            ) from error
        self._tables = work_tables.WorkTables(self._session)

    def new_session(self, host: SparkSession) -> SparkSession:
        """A session with the application's default settings, which lasts until `close`."""
        session = host.newSession()
        self.cleanup.callback(release, session)
        return session

    def translate(self, error: Exception) -> BaseException:
        if "OutOfMemory" in str(error):
            return EngineError(
                f"Spark ran out of memory: {cause(error)} Raise spark.executor.memory or, with a "
                "local master, set SPARK_DRIVER_MEMORY, such as to 4g."
            )
        return EngineError(cause(error))

    def rows(self, statement: str) -> list[Row]:
        with self.running(statement):
            return [tuple(row) for row in self._tables.run(statement, lambda f: f.collect())]

    def arrays(self, statement: str) -> Arrays:
        with self.running(statement):
            rows, types = self._tables.run(statement, lambda f: (f.collect(), f.dtypes))
            return {
                name: np.array([row[index] for row in rows], _ARRAY_TYPES.get(kind, int))
                for index, (name, kind) in enumerate(types)
            }

    def upload(self, columns: Arrays) -> str:
        # As statements, which can be replayed, and need neither Arrow nor Python on the executors.
        rows, step = len(next(iter(columns.values()))), max(_VALUES_PER_UPLOAD // len(columns), 1)
        statements = [
            self._listing({name: array[start : start + step] for name, array in columns.items()})
            for start in range(0, max(rows, 1), step)
        ]
        parts = [*map(self.materialize, statements)] if len(statements) > 1 else []
        whole = union_all([f"select * from {part}" for part in parts]) if parts else statements[0]
        name = self._new_work_table()
        if sum(map(len, statements)) <= _MAX_BROADCAST_CHARACTERS:
            self._tables.broadcast.add(name)
        self.create_work_table(name, whole)
        for part in parts:
            self.release(part)
        return name

    def _listing(self, columns: Arrays) -> str:
        lists = (
            f"from_json({self.literal(json.dumps(array.tolist()))}, "
            f"'array<{_UPLOADED[array.dtype.kind]}>')"
            for array in columns.values()
        )
        names = comma_list(map(self.quote, columns))
        return self.sql("upload", lists=comma_list(lists), names=names)

    def create_work_table(self, name: str, statement: str) -> None:
        with self.running(f"cache table {name} as {statement}"):
            self._tables.create(name, statement)

    def drop_work_table(self, name: str) -> None:
        with self.running(f"uncache table {name}"):
            self._tables.drop(name)

    def share(self, frame: DataFrame) -> str:
        """Makes another session's frame visible in this one until `close`, and reads none of it."""
        name, host = next(self._work_names), frame.sparkSession
        with self.running(f"-- share a DataFrame as {name}"):
            self.cleanup.callback(host.catalog.dropGlobalTempView, name)
            work_tables.marked(frame, name).createGlobalTempView(name)
            return f"{host.conf.get('spark.sql.globalTempDatabase')}.{name}"

    def take(self, host: SparkSession, shared: str, columns: Sequence[Column]) -> str:
        """Some columns of a shared frame, as a relation that is cheap to scan again.

        A large Parquet, ORC or cached table is scanned where it lies. Anything else may be costly,
        or give other rows each time, so it is read once, under the settings of its own session.
        """
        with self.running(f"-- take {len(columns)} columns of {shared}"):
            if not self._is_plain_scan(shared):
                frame, names = host.table(shared), [column.name for column in columns]
                # By position, since the host may read names as patterns, or ignore their case.
                aliases = {name: f"c{index}" for index, name in enumerate(frame.columns)}
                picked = frame.toDF(*aliases.values()).select([aliases[name] for name in names])
                shared = self.share(picked.toDF(*names))
                host.catalog.cacheTable(shared)
        name = shared.rpartition(".")[2]
        self._tables.rows[name] = math.inf
        [(rows, partitions)] = self.rows(self.sql("sources/size", table=shared))
        self._tables.rows[name] = rows
        listed = comma_list(column.sql for column in columns)
        if rows <= work_tables.MAX_SMALL_ROWS:
            return self.materialize(f"select {listed} from {shared}")
        if partitions == 1:
            # JDBC and gzip give one partition, which one core would scan.
            return self.materialize(f"select /*+ rebalance */ {listed} from {shared}")
        return shared

    def _is_plain_scan(self, relation: str) -> bool:
        """Whether Spark's plan only picks columns and rows of columnar files or of a cache."""
        self._session.conf.set("spark.sql.debug.maxToStringFields", 2**31 - 1)
        [(plan,)] = self._session.sql(f"explain select * from {relation}").collect()
        self._session.conf.unset("spark.sql.debug.maxToStringFields")
        steps = (re.sub(r"^[ +-]*(\*\(\d+\) )?", "", line) for line in plan.splitlines()[1:])
        first = next((step for step in steps if not _PLAIN_STEP.fullmatch(step)), "")
        return first.startswith(_STORED_ROWS)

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
        if column.sql_type.startswith(("INTERVAL YEAR", "INTERVAL MONTH")):
            months = f"cast(cast({column.sql} as interval month) as integer)"
            return f"(cast({months} as double) * {30 * 86_400})"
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
