"""Options that pick an engine. None of these starts Spark."""

import sys

import pytest

import sqlfs


def test_without_the_extra_the_message_says_what_to_install(parquet, clients, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(sqlfs.SqlfsError, match=r'pip install "\.\[spark\]"'):
        sqlfs.select(parquet(clients), "risk", engine="spark")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"master": "local"}, "Add engine=.spark."), ({"engine": "sparc"}, "spark")],
)
def test_contradictions_are_refused(clients, options, message):
    with pytest.raises(sqlfs.SqlfsError, match=message):
        sqlfs.select(clients, "risk", **options)


def test_what_spark_cannot_take_is_refused(parquet, clients, bank):
    pytest.importorskip("pyspark", reason="the spark extra is not installed")
    for source, options, message in [
        (clients, {}, "from this program's memory"),
        (bank, {}, "convert it to Parquet"),
        (parquet(clients), {"threads": 2}, r"local\[N\]"),
    ]:
        with pytest.raises(sqlfs.SqlfsError, match=message):
            sqlfs.select(source, "risk", engine="spark", **options)
