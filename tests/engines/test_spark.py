"""Spark gives DuckDB's answers, and leaves the user's session as it was."""

import json
import os
import shutil
import socket
import subprocess
import sys

import duckdb
import pandas as pd
import pytest

import sqlfs
from benchmarks.planted import planted
from tests.docs.test_examples import ROOT, blocks, run

pytestmark = pytest.mark.xdist_group("spark")


def state(session):
    views = [table.name for db in (None, "global_temp") for table in session.catalog.listTables(db)]
    return session.conf.getAll, views, session.catalog.currentDatabase()


def cached_tables(spark):
    return spark._jsparkSession.sharedState().cacheManager().numCachedEntries()


def python(folder, *arguments):
    done = subprocess.run(
        [sys.executable, *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        cwd=folder,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def in_a_new_spark(folder, *command):
    return json.loads(python(folder, "-m", "sqlfs_cli", *command, "--engine", "spark", "--json"))


def outcome(result):
    facts = {k: v for k, v in result.to_dict().items() if k not in ("seconds", "started_at")}
    return facts, result.bin_effects


@pytest.fixture
def signals(rng):
    """A number, a category with gaps, an hour and a pair of flags add up to `y`."""
    rows = 500
    frame = pd.DataFrame(
        {
            "number": rng.normal(size=rows).round(1),
            "kind": rng.choice(["x", "y'", None], rows),
            "left": rng.integers(0, 2, rows),
            "right": rng.integers(0, 2, rows),
            "at": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 9000, rows), "h"),
            "client": rng.integers(0, 200, rows).astype(str),
            "times": rng.integers(1, 3, rows),
        }
    )
    causes = (frame.kind == "x") * 1 + (frame.left ^ frame.right) + (frame["at"].dt.hour > 12)
    return frame.assign(y=frame.number + 2 * causes + rng.normal(size=rows) / 4)


def test_classes_in_groups_give_duckdbs_result_over_connect(connect_url, parquet, signals):
    path = parquet(signals.assign(y=signals.y > 2.5))
    there = sqlfs.select(path, "y", group="client", engine="spark", master=connect_url)
    assert outcome(there) == outcome(sqlfs.select(path, "y", group="client"))
    assert {"number", "kind", "at"} <= set(there.selected)


def test_weighted_numbers_in_time_give_duckdbs_result_over_connect(connect_url, parquet, signals):
    path, options = parquet(signals), {"weight": "times", "order_by": "at", "exclude": "client"}
    there = sqlfs.select(path, "y", engine="spark", master=connect_url, **options)
    assert outcome(there) == outcome(sqlfs.select(path, "y", **options))
    assert (there.task, there.selected) == ("regression", ["number", "kind", "left", "right"])


def test_counted_rows_of_three_classes_give_duckdbs_ranking_from_cached_tables(
    spark, parquet, signals, monkeypatch
):
    monkeypatch.setattr("sqlfs.engines.spark.work_tables.MAX_CHECKPOINT_ROWS", 400)
    frame = signals[["number", "kind", "times"]].assign(y=pd.qcut(signals.y, 3, labels=False))
    path, options = parquet(frame), {"count": "times", "task": "classification"}
    there = sqlfs.rank(path, "y", engine="spark", **options)
    assert outcome(there) == outcome(sqlfs.rank(path, "y", **options))
    assert there.selected


def test_a_real_table_gives_duckdbs_selection(spark, parquet, data):
    path = parquet(pd.read_csv(data / "lanzi" / "crx.csv"))
    there, here = sqlfs.select(spark.read.parquet(str(path)), "class"), sqlfs.select(path, "class")
    assert (there.columns, there.best_subsets) == (here.columns, here.best_subsets)


def test_a_real_table_gives_duckdbs_merits(spark, parquet, data):
    path = parquet(pd.read_csv(data / "lanzi" / "glass.csv"))
    there, here = (sqlfs.rank(path, "class", sample=200, engine=e) for e in ("spark", "duckdb"))
    assert there.selected == here.selected
    for figure in ("merit", "score"):
        assert list(there.features[figure]) == pytest.approx(list(here.features[figure]), rel=1e-3)


def test_nested_validation_gives_duckdbs_folds(spark, parquet, clients):
    path, options = parquet(clients), {"order_by": "client_id", "exclude": "branch"}
    there = sqlfs.validate(path, "risk", engine="spark", **options)
    assert there.fold_scores == sqlfs.validate(path, "risk", **options).fold_scores


def test_partitioned_work_tables_give_duckdbs_merits(spark, parquet, rng, monkeypatch):
    monkeypatch.setattr("sqlfs.engines.spark.work_tables.MAX_SMALL_ROWS", 100)
    frame = pd.DataFrame(rng.random((400, 3)), columns=[*"abc"]).eval("y = a + b > 1")
    there = sqlfs.rank(parquet(frame), "y", raw=True, engine="spark")
    here = sqlfs.rank(frame, "y", raw=True)
    assert list(there.features.merit) == pytest.approx(list(here.features.merit), rel=1e-3)


def test_a_run_that_loses_an_executor_gives_the_same_answer(spark, tmp_path):
    table, path = planted(2_000, columns=8), tmp_path / "planted.parquet"
    duckdb.sql(table.query).write_parquet(str(path))
    there = json.loads(python(tmp_path, ROOT / "tests" / "engines" / "lose_executor.py", path))
    here = sqlfs.select(path, "class").to_dict()
    assert there["ended"] == 1 <= there["replays"]
    assert set(there["selected"]) == table.true_columns
    for key in ("features", "inconsistent_rows", "baseline_rate"):
        assert there[key] == here[key]


def test_the_command_line_finds_a_table_in_a_hive_metastore(spark, tmp_path):
    create = "create table t using parquet as select id % 2 a, id % 4 = 0 y from range(40)"
    session = "pyspark.sql.SparkSession.builder.enableHiveSupport().getOrCreate()"
    python(tmp_path, "-c", f"import pyspark.sql; {session}.sql({create!r})")
    score = in_a_new_spark(tmp_path, "score", "default.t", "--target", "y", "--feature", "a")
    assert (score["inconsistent_rows"], score["rows"]) == (10, 40)


def test_an_odd_session_is_left_as_it_was_also_after_an_error(
    spark, session, parquet, clients, monkeypatch
):
    for limit in ("MAX_SMALL_ROWS", "MAX_CHECKPOINT_ROWS"):
        monkeypatch.setattr(f"sqlfs.engines.spark.work_tables.{limit}", 100)
    session.conf.set("spark.sql.ansi.enabled", "false")
    session.conf.set("spark.sql.parser.quotedRegexColumnNames", "true")
    frame = session.read.parquet(str(parquet(clients))).cache()
    frame.count()
    before = state(session), cached_tables(spark)
    score = sqlfs.score(frame, "risk", ["income"])
    with pytest.raises(sqlfs.SqlfsError):
        sqlfs.select(frame, "absent")
    assert score == sqlfs.score(clients, "risk", ["income"])
    assert sqlfs.score(frame.distinct(), "risk", ["income"]) == score
    assert (state(session), cached_tables(spark)) == before
    assert frame.storageLevel.useMemory and frame.count() == len(clients)
    frame.unpersist(blocking=True)


def test_a_catalog_table_a_query_and_a_partitioned_folder_name_the_rows(
    session, parquet, clients, tmp_path
):
    folder = tmp_path / "by [risk]"
    frame = session.read.parquet(str(parquet(clients)))
    frame.createTempView("clients")
    clients.to_parquet(folder, partition_cols=["risk"])
    expected = sqlfs.score(clients, "risk", ["income"]).inconsistent_rows
    for source, options in [
        (session, {"table": "clients"}),
        (session, {"query": "select income, risk from clients;"}),
        (frame, {"query": "with own as (from source) select * from own where '{x}' != ''"}),
        (folder, {"engine": "spark"}),
    ]:
        assert sqlfs.score(source, "risk", ["income"], **options).inconsistent_rows == expected
    with pytest.raises(sqlfs.SqlfsError, match="one SELECT statement"):
        sqlfs.select(session, "risk", query="drop view clients")
    assert session.catalog.tableExists("clients")


def test_a_database_names_the_rows_and_stays_out_of_the_users_session(spark, connect_url):
    spark.sql("create database shop")
    spark.sql("create table shop.t using parquet as select id % 2 a, id % 4 = 0 y from range(40)")
    for options in [{"table": "t"}, {"query": "select * from t", "master": connect_url}]:
        assert sqlfs.score("shop", "y", "a", engine="spark", **options).inconsistent_rows == 10
    assert spark.catalog.currentDatabase() == "default"


def test_a_query_on_a_database_runs_with_the_sessions_settings(session, monkeypatch):
    session.sql("create database if not exists calls")
    session.sql(
        "create table if not exists calls.t using parquet as "
        "select timestamp_seconds(id * 3600) moment, id % 2 a, id % 4 = 0 y from range(48)"
    )
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    session.conf.set("last_day", "1")
    monkeypatch.setattr("pyspark.sql.SparkSession.active", lambda: session)
    before, query = state(session), "select a, y from t where day(moment) <= ${last_day}"
    assert sqlfs.score("calls", "y", "a", engine="spark", query=query).rows == 24 - 9
    assert state(session) == before


def test_a_script_ends_after_it_stops_its_local_connect_session(connect_url, tmp_path):
    script = """
import faulthandler, os, sqlfs
os.environ["SPARK_TESTING"] = "1"  # The server then takes a free port.
from pyspark.sql import SparkSession
from pyspark.sql.connect.client import DefaultChannelBuilder
builder = SparkSession.builder.remote("local[1]").config("spark.ui.enabled", "false")
spark = builder.config("spark.connect.grpc.binding.address", "127.0.0.1").getOrCreate()
spark.sql("create table t using parquet as select id % 2 a, id % 2 = 0 y from range(40)")
port = DefaultChannelBuilder.default_port()
sqlfs.score("default", "y", "a", engine="spark", query="select * from t")
sqlfs.score("default.t", "y", "a", engine="spark", master=f"sc://localhost:{port}")
print(sqlfs.select(spark.table("t"), "y").selected)
spark.stop()
faulthandler.dump_traceback_later(30, exit=True)
"""
    assert "['a']" in python(tmp_path, "-c", script)


def test_only_a_plain_scan_of_columnar_files_is_left_where_it_lies(session, parquet, clients):
    from sqlfs.engines.spark.engine import SparkEngine

    path = parquet(clients)
    clients.to_csv(path.with_suffix(".csv"))
    frame = session.read.parquet(str(path))
    plain = [frame, frame.drop("branch"), frame.where("branch > 1 and income is not null")]
    costly = [
        frame.where("rand() < 0.5"),
        frame.selectExpr("rand() as x"),
        frame.sample(0.5),
        frame.limit(5),
        frame.union(frame),
        session.read.csv(str(path.with_suffix(".csv"))),
    ]
    with SparkEngine(session) as engine:
        found = [engine._is_plain_scan(engine.share(each)) for each in [*plain, *costly]]
    assert found == [True] * len(plain) + [False] * len(costly)


@pytest.mark.parametrize("kind", ["csv", "json", "jdbc"])
def test_other_sources_are_read_once(spark, parquet, clients, tmp_path, monkeypatch, kind):
    monkeypatch.setattr("sqlfs.engines.spark.work_tables.MAX_SMALL_ROWS", 100)
    where = {"path": str(tmp_path / "rows"), "header": True}
    if kind == "jdbc":
        spark.sparkContext.setSystemProperty("derby.stream.error.file", str(tmp_path / "log"))
        where = {"url": "jdbc:derby:memory:bank;create=true", "dbtable": "clients"}
    spark.read.parquet(str(parquet(clients))).write.format(kind).options(**where).save()
    frame = spark.read.format(kind).options(**where).load()

    def take_the_rows_away(_, share):
        if share > 0 and kind != "jdbc":
            shutil.rmtree(tmp_path / "rows", ignore_errors=True)
        elif share > 0:
            frame.limit(0).write.format(kind).options(**where).save(mode="overwrite")

    score = sqlfs.score(frame, "risk", "income", progress=take_the_rows_away)
    assert score == sqlfs.score(clients, "risk", "income")


def test_a_client_needs_no_java_for_spark_connect(connect_url, parquet, clients, monkeypatch):
    path = parquet(clients)
    monkeypatch.setenv("JAVA_HOME", str(path.parent))
    monkeypatch.setenv("SPARK_REMOTE", connect_url)
    score = in_a_new_spark(path.parent, "score", path, "--target", "risk", "--feature", "owner")
    assert score == sqlfs.score(clients, "risk", "owner").to_dict()


def test_a_connect_server_that_is_not_there_is_reported_at_once(connect_url, parquet, clients):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        master = f"sc://127.0.0.1:{silent.getsockname()[1]}/;user_id=hunter2"
        with pytest.raises(sqlfs.EngineError, match="No Spark Connect server") as caught:
            sqlfs.select(parquet(clients), "risk", engine="spark", master=master)
    assert "hunter2" not in str(caught.value)


def test_every_parquet_part_is_read_or_named(spark, connect_url, clients, tmp_path):
    folder = tmp_path / "a b"
    (folder / "late" / "z").mkdir(parents=True)
    for start, name in [(0, "a.parquet"), (100, "000001_0"), (200, "late/z/b.parquet")]:
        clients[start : start + 100].to_parquet(folder / name)
    (folder / "_SUCCESS").touch()
    for source, rows in [(folder, 300), (f"file://{folder}", 300), (f"{folder}/*.parquet", 100)]:
        score = sqlfs.score(source, "risk", "owner", sql=True, engine="spark")
        assert score.rows == spark.sql(score.sql).first()[2] == rows
    remote = sqlfs.score(f"file://{folder}", "risk", "owner", engine="spark", master=connect_url)
    assert remote.rows == 300
    clients.to_parquet(folder, partition_cols=["branch"])
    with pytest.raises(sqlfs.SqlfsError, match="not partitioned by the same"):
        sqlfs.score(folder, "risk", "owner", engine="spark")


def test_the_master_of_spark_defaults_is_kept(spark, tmp_path, monkeypatch):
    (tmp_path / "spark-defaults.conf").write_text("spark.master local[1]\n")
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    code = "from sqlfs.engines.spark.sessions import *; print(start_session(None).conf.getAll)"
    assert "'spark.master': 'local[1]'" in python(tmp_path, "-c", code)


@pytest.mark.parametrize("marker", ["_delta_log/0.json", "metadata/v1.metadata.json"])
def test_the_files_of_a_table_format_are_not_read_as_parquet(spark, parquet, clients, marker):
    folder = parquet(clients).parent
    (folder / marker).parent.mkdir()
    (folder / marker).touch()
    for source in (folder, folder.as_uri()):
        with pytest.raises(sqlfs.SqlfsError, match="deleted rows"):
            sqlfs.select(source, "risk", engine="spark")


def test_the_examples_of_the_manual_run(spark, tmp_path, monkeypatch):
    page = ROOT / "docs" / "spark.md"
    monkeypatch.chdir(tmp_path)
    pd.read_csv(ROOT / "docs" / "clients.csv").to_parquet("clients.parquet")
    printed = "".join(run(line) for block in blocks(page, "sh") for line in block.splitlines())
    assert "for risk: debt, income, owner" in printed
    # Spark's working folder is the one that it started in.
    code = "".join(blocks(page, "python")).replace('"clients.', f'"{tmp_path}/clients.')
    exec(code, names := {})
    assert names["result"].selected == ["income", "debt", "owner"]


def test_a_model_from_spark_scores_text_as_text_and_spans_as_duckdb_does(spark, tmp_path):
    path = tmp_path / "a.duckdb"
    rows = spark.sql(
        "select if(id % 2 = 0, 'F', 'M') as sex, make_ym_interval(cast(id % 3 as int)) as term, "
        "10 * (id % 2) + 4 * (id % 3 % 2) + id % 7 / 99 as y from range(420)"
    )
    result = sqlfs.select(rows, "y", task="regression", results=path)
    assert result.effects["high"].max() == 720 * 86_400
    with duckdb.connect(path) as connection:
        connection.execute(
            "create table new as select unnest(['F', 'M', 'no', 'other']) as sex, "
            "interval 1 year as term"
        )
        assert sqlfs.apply(connection, view="scored", on="new", predict=True).warnings == []
        found = dict(connection.sql("select sex, prediction from scored").fetchall())
    assert (found["F"], found["M"]) == pytest.approx((4, 14), abs=0.2)
    assert found["no"] == found["other"]
