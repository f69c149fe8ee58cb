"""The few things that PySpark has no public call for."""

from typing import Any

from pyspark.sql import DataFrame, SparkSession

_STORED_ROWS = {
    "DataSourceV2Relation",
    "DataSourceV2ScanRelation",
    "HiveTableRelation",
    "InMemoryRelation",
    "LogicalRelation",
}


def cloned(session: SparkSession) -> SparkSession:
    """A session with the same settings, views and functions, which can be changed freely."""
    return SparkSession(session.sparkContext, session._jsparkSession.cloneSession())


def moved_to(session: SparkSession, frame: DataFrame) -> DataFrame:
    """The same rows in another session, without a global view that the user would see."""
    return _frame_of(session, frame._jdf.queryExecution().analyzed())


def unsorted(frame: DataFrame) -> DataFrame:
    plan = frame._jdf.queryExecution().analyzed()
    return _frame_of(frame.sparkSession, plan.child()) if plan.nodeName() == "Sort" else frame


def _frame_of(session: SparkSession, plan: Any) -> DataFrame:
    datasets = getattr(session._jvm, "org.apache.spark.sql.classic.Dataset")
    return DataFrame(datasets.ofRows(session._jsparkSession, plan), session)


def is_plain_scan(frame: DataFrame) -> bool:
    """Whether a frame only picks columns and rows of a stored or cached table."""
    plan = frame._jdf.queryExecution().optimizedPlan()
    while plan.deterministic() and (plan.nodeName() == "Filter" or _only_picks_columns(plan)):
        plan = plan.child()
    return plan.nodeName() in _STORED_ROWS


def _only_picks_columns(plan: Any) -> bool:
    return bool(plan.nodeName() == "Project" and plan.outputSet().subsetOf(plan.inputSet()))


def blocks_of(checkpointed: DataFrame) -> Any:
    """The JVM's RDD behind a local checkpoint. Counting it fills it."""
    return checkpointed._jdf.queryExecution().analyzed().rdd()


def free(blocks: Any) -> None:
    # The RDD's own unpersist logs a warning for every checkpoint.
    blocks.sparkContext().unpersistRDD(blocks.id(), False)


def cause(error: Exception) -> str:
    """A driver's error without its stack trace and query plan."""
    thrown = getattr(error, "java_exception", None)
    while thrown is not None and thrown.getCause() is not None:
        thrown = thrown.getCause()
    text = str(error) if thrown is None else thrown.toString()
    return (text.strip().splitlines() or [type(error).__name__])[0]
