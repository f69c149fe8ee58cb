import os
import signal
import subprocess
import sys

import duckdb
import pytest

import sqlfs
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.errors import EngineError
from sqlfs.results.schema import OWN_NAMES
from sqlfs.store import Store


def query(path, statement):
    with duckdb.connect(path) as connection:
        return connection.execute(statement).fetchall()


def test_each_kind_of_run_reads_back_whole(bank):
    query(bank, "alter table clients add column age double; update clients set age = client_id / 7")
    before = query(bank, "from clients")
    results = [
        sqlfs.select(bank, "risk", keep="age"),
        sqlfs.rank(bank, "risk"),
        sqlfs.validate(bank, "risk", top=[1, 2], method="merit", judge="c45"),
    ]
    assert [sqlfs.show(bank, run) for run in (1, 2, None)] == results
    assert [run["command"] for run in sqlfs.runs(bank)] == ["select", "rank", "validate"]
    assert query(bank, "select distinct run_id from sqlfs_latest") == [(2,)]
    assert query(bank, "from clients") == before
    assert {name for (name,) in query(bank, "show tables")} == {"clients", *OWN_NAMES}


def test_every_column_of_ours_has_a_comment(bank):
    sqlfs.select(bank, "risk")
    uncommented = "from duckdb_columns() where table_name like 'sqlfs%' and comment is null"
    assert query(bank, uncommented) == []


def test_the_latest_view_survives_renaming_and_attaching(bank):
    sqlfs.select(bank, "risk")
    renamed = bank.rename(bank.with_name("renamed.duckdb"))
    with duckdb.connect() as connection:
        connection.execute(f"create table sqlfs_runs (a int); attach '{renamed}' as other")
        selected = connection.sql("select name from other.sqlfs_latest where status = 'selected'")
        assert selected.fetchall() == [("income",), ("owner",)]


def test_runs_go_where_they_are_asked_to(bank, tmp_path):
    before = bank.read_bytes()
    assert sqlfs.select(bank, "risk", save=False).run_id is None
    assert sqlfs.select(bank, "risk", results=tmp_path / "runs.duckdb").run_id == 1
    assert bank.read_bytes() == before
    assert sqlfs.select(bank, "risk", results=bank).origin.source_kind == "this database"


def test_forget_deletes_whole_runs(bank):
    for _ in range(4):
        sqlfs.select(bank, "risk", method="lanzi")
    with pytest.raises(sqlfs.StoreError, match="no run 9"):
        sqlfs.forget(bank, [1, 9])
    assert sqlfs.forget(bank, 3) == [3]
    assert sqlfs.forget(bank, keep_last=1) == [1, 2]
    for table in ("runs", "features", "generations", "subsets", "effects"):
        assert query(bank, f"select distinct run_id from sqlfs_{table}") == [(4,)]
    sqlfs.forget(bank, 4)
    assert sqlfs.select(bank, "risk").run_id == 5


@pytest.mark.parametrize("name", ["sqlfs_runs", "SQLFS_Latest", "sqlfs_format"])
def test_a_users_table_with_one_of_our_names_is_never_touched(bank, name):
    query(bank, f"create table {name} as select 'mine' as run_id")
    with pytest.raises(sqlfs.StoreError, match=f"{name.lower()} that sqlfs did not make"):
        sqlfs.select(bank, "risk", table="clients")
    assert sqlfs.forget(bank, keep_last=0) == []
    assert query(bank, f"from {name}") == [("mine",)]
    assert len(query(bank, "show tables")) == 2


def test_a_dropped_results_table_comes_back(bank):
    sqlfs.select(bank, "risk")
    query(bank, "drop table sqlfs_generations")
    assert sqlfs.show(bank).generations == ()
    assert sqlfs.select(bank, "risk") == sqlfs.show(bank)


def test_a_copy_of_the_database_keeps_its_runs(bank, tmp_path):
    result = sqlfs.select(bank, "risk")
    exported, copy = tmp_path / "exported", tmp_path / "copy.duckdb"
    query(bank, f"export database '{exported}' (format parquet)")
    query(copy, f"import database '{exported}'")
    assert sqlfs.show(copy) == result
    assert sqlfs.select(copy, "risk").run_id == 2


def test_a_newer_format_is_refused_untouched(bank):
    sqlfs.select(bank, "risk")
    query(bank, "update sqlfs_format set version = 99")
    before = bank.read_bytes()
    for call in (
        lambda: sqlfs.select(bank, "risk"),
        lambda: sqlfs.show(bank),
        lambda: sqlfs.forget(bank, 1),
    ):
        with pytest.raises(sqlfs.StoreError, match="format 99"):
            call()
    assert bank.read_bytes() == before


def test_a_failed_save_stores_nothing_and_still_returns_the_result(bank, monkeypatch):
    stored = sqlfs.select(bank, "risk")
    insert = Store._insert

    def fail_late(store, table, records):
        if table == "sqlfs_subsets":
            raise EngineError("The disk is full.")
        insert(store, table, records)

    monkeypatch.setattr(Store, "_insert", fail_late)
    result = sqlfs.select(bank, "risk")
    assert (result.selected, result.run_id) == (stored.selected, None)
    assert "The disk is full" in result.warnings[-1]
    assert query(bank, "select distinct run_id from sqlfs_features") == [(1,)]
    assert sqlfs.show(bank) == stored


@pytest.mark.parametrize("room", [0, 5000, 20_000])
def test_a_new_results_file_that_cannot_be_written_does_not_cost_the_answer(bank, room):
    script = f"""
import resource, sys, tempfile, sqlfs
tempfile.gettempdir()  # It is found by writing a file.
resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
result = sqlfs.select(sys.argv[1], "risk", results=sys.argv[2])
print(result.selected, result.run_id, result.save_error)
"""
    command = [sys.executable, "-c", script, bank, bank.with_name("new.duckdb")]
    printed = subprocess.check_output(command, text=True)
    assert printed.startswith("['income', 'owner'] None The run was not stored.")
    assert "File too large" in printed
    assert not list(bank.parent.glob(".sqlfs*"))


@pytest.mark.parametrize("apart", [False, True])
@pytest.mark.parametrize(("after", "run_id"), [("begin", None), ("commit", 1), ("close", 1)])
def test_a_signal_while_a_run_is_stored_is_reported_as_it_fell(
    bank, monkeypatch, apart, after, run_id
):
    database, seen = bank.with_name("runs.duckdb") if apart else bank, []
    rows, close = DuckDBEngine.rows, DuckDBEngine.close

    def passed(step):
        seen.append(step)
        if step == after and "begin" in seen and "signal" not in seen:
            seen.append("signal")
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(DuckDBEngine, "rows", lambda *both: (rows(*both), passed(both[1]))[0])
    monkeypatch.setattr(DuckDBEngine, "close", lambda engine: (close(engine), passed("close")))
    try:
        result = sqlfs.select(bank, "risk", results=database)
    except KeyboardInterrupt:
        pytest.fail("The answer was lost.")
    assert "signal" in seen and result.selected == ["income", "owner"]
    assert (result.run_id, result.save_error is None) == (run_id, run_id is not None)
    assert len(sqlfs.runs(database)) == (run_id or 0)


def test_a_process_killed_while_it_saves_leaves_no_part_of_its_run(bank):
    sqlfs.select(bank, "risk")
    script = """
import os, sys, sqlfs.store
insert = sqlfs.store.Store._insert
def die_late(store, table, records):
    insert(store, table, records)
    if table == "sqlfs_features":
        os.kill(os.getpid(), 9)
sqlfs.store.Store._insert = die_late
sqlfs.select(sys.argv[1], "risk")
"""
    assert subprocess.run([sys.executable, "-c", script, bank], check=False).returncode in (-9, 9)
    assert query(bank, "select run_id from sqlfs_runs union select run_id from sqlfs_features") == [
        (1,)
    ]
    assert query(bank, "select count(*) from clients") == [(300,)]


@pytest.mark.parametrize("read_only", [False, True])
def test_a_database_that_another_process_holds_is_reported(bank, read_only):
    script = f"import duckdb, sys; held = duckdb.connect(sys.argv[1], read_only={read_only})"
    script += "; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, bank], **pipes) as holder:
        holder.stdout.readline()
        with pytest.raises(sqlfs.SourceError, match="Another process holds"):
            sqlfs.select(bank, "risk")
        holder.communicate(b"\n")


def test_a_read_only_file_works_without_storing_in_it(bank, tmp_path, monkeypatch):
    # Permissions do not bind root, so the answer is given for them.
    monkeypatch.setattr(os, "access", lambda path, mode: path != bank)
    with pytest.raises(sqlfs.SourceError, match=r"read-only.*results=.*save=False"):
        sqlfs.select(bank, "risk")
    assert sqlfs.select(bank, "risk", results=tmp_path / "runs.duckdb").run_id == 1


def test_duckdb_1_5_opens_what_sqlfs_wrote(tmp_path, clients):
    python = os.environ.get("SQLFS_OLD_DUCKDB_PYTHON")
    if not python:
        pytest.skip("SQLFS_OLD_DUCKDB_PYTHON does not name a Python with DuckDB 1.5")

    def in_old(path, statement):
        script = (
            "import duckdb, sys; print(duckdb.connect(sys.argv[1]).execute(sys.argv[2]).fetchall())"
        )
        return subprocess.check_output([python, "-c", script, path, statement], text=True).strip()

    file, old, loaded, results = (
        tmp_path / n for n in ("c.csv", "o.duckdb", "l.duckdb", "r.duckdb")
    )
    clients.to_csv(file, index=False)
    in_old(old, f"create table c as from '{file}'")
    sqlfs.load(file, loaded)
    sqlfs.select(file, "risk", results=results)
    for path in (old, loaded):
        sqlfs.select(path, "risk")
        sqlfs.apply(path, view="slim")
        assert in_old(path, "select count(*) from slim") == "[(300,)]"
    for path in (old, loaded, results):
        assert in_old(path, "select count(*) from sqlfs_latest") == "[(4,)]"
