"""Finds or starts a session, classic or Spark Connect. Importing this does not import PySpark."""

import os
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from sqlfs.errors import EngineError, OptionError, named

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_APPLICATION = "sqlfs"
_QUIET = {"spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
_ON_THIS_MACHINE_ONLY = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
}


def is_spark(source: object) -> bool:
    """Whether a source is a Spark DataFrame or session."""
    modules = (sys.modules.get(f"pyspark.sql{each}") for each in ("", ".connect.session"))
    return any(
        isinstance(source, module.DataFrame | module.SparkSession) for module in modules if module
    )


def require_pyspark() -> None:
    remedy = 'In the clone of sqlfs, run `pip install ".[spark]"`. It also needs Java 17 or later.'
    try:
        import pyspark
    except ImportError as error:
        raise EngineError(f"The Spark engine needs pyspark. {remedy}") from error
    if int(pyspark.__version__.split(".")[0]) < 4:
        raise EngineError(f"sqlfs needs pyspark 4, not {pyspark.__version__}. {remedy}")


def cause(error: BaseException) -> str:
    """A driver's error without its stack trace and query plan."""
    thrown = getattr(error, "java_exception", None)
    while thrown is not None and thrown.getCause() is not None:
        thrown = thrown.getCause()
    text = str(error) if thrown is None else thrown.toString()
    return (text.strip().splitlines() or [type(error).__name__])[0]


@contextmanager
def session_for(source: object, master: str | None) -> Iterator["SparkSession"]:
    """The source's session, or this program's. Without one, a new one that is stopped again.

    A source that is text may name a table in the catalog.
    """
    from pyspark.errors import PySparkRuntimeError
    from pyspark.sql import DataFrame, SparkSession

    session = source.sparkSession if isinstance(source, DataFrame) else source
    is_ours = False
    if not is_spark(source):
        session = None
        if not _is_connect(master):
            with suppress(PySparkRuntimeError):
                session = SparkSession.active()
        master = master or (None if session else os.environ.get("SPARK_REMOTE"))
        if session is None and master and _is_connect(master):
            session, master, is_ours = _connect(master), None, True
        elif session is None:
            session = start_session(master, hive=isinstance(source, str) and _has_hive_metastore())
            # If the program already had a SparkContext, it is not ours to stop.
            is_ours = session.sparkContext.appName == _APPLICATION
    session = cast("SparkSession", session)
    try:
        if master and master != (running := session.conf.get("spark.master", None)):
            raise OptionError(f"Spark already runs on {running}. Drop {named('master')}.")
        yield session
    finally:
        if is_ours:
            _stop(session)


def release(session: "SparkSession") -> None:
    """Closes a session of Spark Connect, which would else call its server when Python exits."""
    with suppress(Exception), closing(session.client) as client:  # A classic one has no client.
        client.release_session()


def _stop(session: Any) -> None:
    # Stopping any session also ends the Connect server that the program has started.
    if "SPARK_LOCAL_REMOTE" in os.environ:
        release(session)
    else:
        session.stop()


def _is_connect(master: str | None) -> bool:
    return (master or "").startswith("sc://")


def _connect(url: str) -> "SparkSession":
    """No message holds the URL's parameters, since one may be a token."""
    try:
        from pyspark.sql.connect.session import SparkSession
    except ImportError as error:
        raise EngineError(
            f'{cause(error)} For Spark Connect, run `pip install ".[connect]"` in the clone of '
            "sqlfs."
        ) from error
    address, *parameters = url.split(";")
    try:
        session = SparkSession.builder.remote(url).create()
        policies = list(session.client.get_retry_policies())
        # With its retries, a wrong address would take ten minutes to fail.
        session.client.set_retry_policies([])
        try:
            session.conf.get("spark.sql.shuffle.partitions")
        except Exception:
            _stop(session)
            raise
        session.client.set_retry_policies(policies)
    except Exception as error:
        why = " ".join(str(error).split()[:60])
        for parameter in filter(None, parameters):
            why = why.replace(parameter.split("=", 1)[-1] or parameter, "...")
        raise EngineError(
            f"No Spark Connect server answers at {address}. Check {named('master')}. {why}"
        ) from None
    return cast(Any, session)  # type: ignore[no-any-return]


def _has_hive_metastore() -> bool:
    """Where there is none, Hive support would create one in the working folder."""
    home = Path(os.environ.get("SPARK_HOME", ""), "conf")
    folders = [os.environ.get("SPARK_CONF_DIR", home), os.environ.get("HADOOP_CONF_DIR", home)]
    return Path("metastore_db").is_dir() or any(Path(f, "hive-site.xml").exists() for f in folders)


def start_session(master: str | None, *, hive: bool = False) -> "SparkSession":
    """Without a master, that of spark-submit or spark-defaults.conf, and else local[*]."""
    from pyspark import SparkContext
    from pyspark.sql import SparkSession

    _require_java()
    if master and not re.match(r"local(-cluster)?(\[.+\])?$|yarn$|\w+://", master):
        raise OptionError(
            f"{named('master', master)} is no master. Write local[4], spark://HOST:7077 or "
            "sc://HOST."
        )
    try:
        if master is None or master.startswith("local"):
            # This also launches the JVM. Launched by the builder, it would keep our settings.
            configured = SparkContext.getSystemProperty("spark.master")
            master = master or configured or "local[*]"
        settings = _QUIET | (_ON_THIS_MACHINE_ONLY if master.startswith("local") else {})
        builder = SparkSession.Builder().appName(_APPLICATION).master(master)
        builder = builder.config(map=dict(settings))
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
