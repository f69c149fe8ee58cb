"""Finds or starts a Spark session. Importing this module does not import PySpark."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from sqlfs.errors import EngineError, OptionError, named

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_QUIET = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
_ON_THIS_MACHINE_ONLY = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}


def takes(source: object) -> bool:
    return isinstance(source, str | os.PathLike) or is_spark(source)


def is_spark(source: object) -> bool:
    """Whether a source is a Spark DataFrame or session."""
    sql = sys.modules.get("pyspark.sql")
    return sql is not None and (
        isinstance(source, sql.DataFrame | sql.SparkSession)
        or type(source).__module__.startswith("pyspark.sql.connect")
    )


def require_pyspark() -> None:
    remedy = 'In the clone of sqlfs, run `pip install ".[spark]"`. It also needs Java 17 or later.'
    try:
        import pyspark
    except ImportError as error:
        raise EngineError(f"The Spark engine needs pyspark. {remedy}") from error
    if int(pyspark.__version__.split(".")[0]) < 4:
        raise EngineError(f"sqlfs needs pyspark 4, not {pyspark.__version__}. {remedy}")


@contextmanager
def session_for(source: object, master: str | None) -> Iterator["SparkSession"]:
    """The source's session, or this program's. Without one, a new one that is stopped again.

    A source that is text may name a table in the catalog.
    """
    from pyspark import SparkContext
    from pyspark.sql import DataFrame, SparkSession

    session = source.sparkSession if isinstance(source, DataFrame) else source
    if not is_spark(source):
        session = SparkSession.getActiveSession()
        if session is None and SparkContext._active_spark_context is not None:
            session = SparkSession.builder.getOrCreate()
    if session is None:
        hive = isinstance(source, str) and _has_hive_metastore()
        with start_session(master, hive=hive) as started:
            yield started
        return
    if not isinstance(session, SparkSession) or not hasattr(session, "_jsparkSession"):
        raise EngineError("sqlfs does not run over Spark Connect. Use a classic SparkSession.")
    if session.sparkContext._jsc is None:
        raise EngineError("The SparkSession has been stopped. Start another.")
    if master not in (None, running := session.sparkContext.master):
        raise OptionError(f"{named('master', master)}: Spark already runs on {running}. Drop it.")
    yield session


def _has_hive_metastore() -> bool:
    """Where there is none, Hive support would create one in the working folder."""
    home = Path(os.environ.get("SPARK_HOME", ""), "conf")
    folders = [os.environ.get("SPARK_CONF_DIR", home), os.environ.get("HADOOP_CONF_DIR", home)]
    return Path("metastore_db").is_dir() or any(Path(f, "hive-site.xml").exists() for f in folders)


def start_session(master: str | None, *, hive: bool = False) -> "SparkSession":
    """Without a master, that of spark-submit or spark-defaults.conf, and else local[*]."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    from sqlfs.engines.spark.jvm import cause

    _require_java()
    if master and not re.match(r"local(-cluster)?(\[.+\])?$|yarn$|\w+://", master):
        raise OptionError(
            f"{named('master', master)} is no master. Write local[4] or spark://HOST:7077."
        )
    try:
        if master is None or master.startswith("local"):
            # Asking launches the JVM, whose settings would else outlive this session.
            configured = SparkContext.getSystemProperty("spark.master")
            master = master or configured or "local[*]"
        settings = _QUIET | (_ON_THIS_MACHINE_ONLY if master.startswith("local") else {})
        builder = SparkSession.Builder().appName("sqlfs").master(master).config(map=dict(settings))
        return (builder.enableHiveSupport() if hive else builder).getOrCreate()
    except Exception as error:
        raise EngineError(
            f"Spark did not start: {cause(error)} Check {named('master')}, and that Java is "
            "version 17 or later."
        ) from error


def _require_java() -> None:
    home = os.environ.get("JAVA_HOME")
    if not shutil.which("java", path=Path(home, "bin") if home else None):
        where = "in JAVA_HOME" if home else "on PATH"
        raise EngineError(
            f"Spark needs Java 17 or later, and there is none {where}. "
            "Install it, such as with `apt install openjdk-17-jre-headless`, or set JAVA_HOME."
        )
