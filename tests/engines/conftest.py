import shutil
from itertools import count
from types import SimpleNamespace

import pytest

from sqlfs.engines.spark.sessions import start_session

# One worker takes every test that needs Java, and starts it once.
ON_SPARK = pytest.param("spark", marks=pytest.mark.xdist_group("spark"))


@pytest.fixture(scope="session")
def spark():
    pytest.importorskip("pyspark", reason="the spark extra is not installed")
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        # Java's optimising compiler costs more than it saves on tables this small.
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")
        with start_session("local[2]") as session:
            yield session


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


@pytest.fixture(params=["duckdb", ON_SPARK])
def each(request):
    """An engine's name, and a way to run a query in it without sqlfs."""
    if request.param == "spark":
        session = request.getfixturevalue("spark")
        return SimpleNamespace(name="spark", query=lambda sql: session.sql(sql).collect())
    engine = request.getfixturevalue("engine")
    return SimpleNamespace(name="duckdb", query=engine.rows)
