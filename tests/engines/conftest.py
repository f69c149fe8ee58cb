import shutil
import socket
from itertools import count
from types import SimpleNamespace

import pytest

from sqlfs.engines.spark.sessions import start_session

# One worker takes every test that needs Java, and starts it once.
ON_SPARK = [pytest.param(n, marks=pytest.mark.xdist_group("spark")) for n in ("spark", "connect")]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if any(mark.args == ("spark",) for mark in item.iter_markers("xdist_group")):
            item.add_marker("spark")


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """A classic session, whose JVM also serves Spark Connect."""
    pytest.importorskip("pyspark", reason="the spark extra is not installed")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    folder = tmp_path_factory.mktemp("spark")
    (folder / "spark-defaults.conf").write_text(
        "spark.plugins org.apache.spark.sql.connect.SparkConnectPlugin\n"
        "spark.connect.grpc.binding.address 127.0.0.1\n"
        f"spark.connect.grpc.binding.port {port}\n"
        "spark.sql.shuffle.partitions 4\n"
        f"spark.sql.warehouse.dir {folder}\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        # Java's optimising compiler and concurrent collector cost more than they save on tables
        # this small. Without that compiler, the default cache of code is too small for Spark.
        patch.setenv(
            "JAVA_TOOL_OPTIONS",
            "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=512m",
        )
        with pytest.MonkeyPatch.context() as launch:
            launch.setenv("SPARK_CONF_DIR", str(folder))
            session = start_session("local[2]")
        with session:
            yield session


@pytest.fixture(scope="session")
def connect_url(spark):
    pytest.importorskip("grpc", reason="the connect extra is not installed")
    return f"sc://127.0.0.1:{spark.conf.get('spark.connect.grpc.binding.port')}"


@pytest.fixture(params=ON_SPARK)
def session(request, spark):
    """A user's new session, classic or over Spark Connect."""
    if request.param == "spark":
        yield spark.newSession()
        return
    url = request.getfixturevalue("connect_url")
    from pyspark.sql.connect.session import SparkSession

    remote = SparkSession.builder.remote(url).create()
    yield remote
    remote.stop()


@pytest.fixture
def parquet(tmp_path):
    """Writes an Arrow table or a frame to a new file."""
    import pyarrow as pa
    from pyarrow import parquet

    numbers = count()

    def write(table):
        path = tmp_path / f"t{next(numbers)}.parquet"
        parquet.write_table(pa.table(table), path)
        return path

    return write


@pytest.fixture(params=["duckdb", *ON_SPARK])
def each(request):
    """The options that pick an engine, and a way to run a query in it without sqlfs."""
    if request.param == "duckdb":
        return SimpleNamespace(options={}, query=request.getfixturevalue("engine").rows)
    session, options = request.getfixturevalue("spark"), {"engine": "spark"}
    if request.param == "connect":
        options["master"] = request.getfixturevalue("connect_url")
    return SimpleNamespace(options=options, query=lambda sql: session.sql(sql).collect())
