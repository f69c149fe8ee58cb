"""Arrays as work tables, and a model's points over them, on every engine."""

import subprocess
import sys

import numpy as np
import pytest

from sqlfs.errors import EngineError
from tests.engines.conftest import ON_SPARK
from tests.measures import points_reference

TEXTS = ["a\0b", "a", "A", "a ", "it's", '"', "\\", "", "NaN", "null", "${x}", "é😀", "\n-- x"]


@pytest.fixture(params=["duckdb", *ON_SPARK])
def any_engine(request):
    if request.param == "duckdb":
        yield request.getfixturevalue("engine")
        return
    host = request.getfixturevalue("spark")
    from sqlfs.engines.spark.engine import SparkEngine

    if request.param == "connect":
        url = request.getfixturevalue("connect_url")
        from pyspark.sql.connect.session import SparkSession

        host = SparkSession.builder.remote(url).create()
        request.addfinalizer(host.stop)
    with SparkEngine(host) as opened:
        yield opened


@pytest.fixture
def columns(rng):
    rows = len(TEXTS)
    floats = np.r_[np.inf, -np.inf, 5e-324, 1.7976931348623157e308, rng.normal(size=rows - 4)]
    integers = np.r_[-(2**63), 2**63 - 1, np.arange(rows - 2)]
    strided = np.c_[floats, floats][:, 1]
    return {"t": np.array(TEXTS, object), "f": strided, "i": integers}


def as_rows(columns):
    return sorted(zip(*(each.tolist() for each in columns.values()), strict=True))


def test_values_arrive_as_they_are_and_go_when_released(any_engine, columns):
    name = any_engine.upload(columns)
    assert sorted(any_engine.rows(f"select t, f, i from {name}")) == as_rows(columns)
    any_engine.release(name)
    with pytest.raises(EngineError):
        any_engine.count(name)


def test_empty_arrays_keep_their_types(any_engine, columns):
    name = any_engine.upload({name: each[:0] for name, each in columns.items()})
    families = [each.family.value for each in any_engine.describe(name).columns]
    assert (families, any_engine.count(name)) == (["text", "float", "integer"], 0)


@pytest.mark.parametrize(
    "setting", ["default_collation = 'nocase'", "python_enable_replacements = 0"]
)
def test_text_compares_by_bytes_on_an_odd_connection(engine, columns, setting):
    engine.rows(f"set {setting}")
    name = engine.upload(columns)
    assert engine.count(f"{name} a join {name} b on a.t = b.t") == len(TEXTS)


def test_duckdb_needs_no_pandas():
    script = """
import sys, duckdb, numpy as np
from sqlfs.engines.duckdb.files import open_memory
with open_memory() as engine:
    engine.upload({"t": np.array(["a"], object), "f": np.ones(1)})
assert duckdb.__version__ < "2" or "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_on_spark_parts_are_joined_broadcast_and_replayed(session, columns, monkeypatch):
    from sqlfs.engines.spark.engine import SparkEngine

    monkeypatch.setattr("sqlfs.engines.spark.engine._VALUES_PER_UPLOAD", 15)
    with SparkEngine(session) as engine:
        name = engine.upload(columns)
        engine._tables._replay()
        assert sorted(engine.rows(f"select t, f, i from {name}")) == as_rows(columns)
        [(plan,)] = engine.rows(f"explain select * from range(9) left join {name} on id = i")
        assert "BroadcastHashJoin" in plan


def test_points_equal_the_reference(any_engine, rng):
    points_reference.check(any_engine, points_reference.varied_model(rng, 2), rng)
