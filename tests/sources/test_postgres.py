"""The manual's recipe for PostgreSQL, against the throwaway server of .ci/run."""

import os
import subprocess
import time
import traceback
from importlib.resources import files
from pathlib import Path

import duckdb
import pytest

import sqlfs
from tests.docs.test_examples import ROOT, blocks, run

pytestmark = pytest.mark.skipif(
    not os.environ.get("SQLFS_POSTGRES"), reason="SQLFS_POSTGRES does not promise a server"
)
PAGE = ROOT / "docs" / "warehouse.md"
OTHERS = "from pg_stat_activity where backend_type = 'client backend' and pid != pg_backend_pid()"


def psql(*statements, rows=None):
    command = ["psql", "-qAt", "-v", "ON_ERROR_STOP=1", *(f"-c{each}" for each in statements)]
    return subprocess.run(command, input=rows, check=True, text=True, stdout=subprocess.PIPE).stdout


def rows_scanned():
    # A backend reports its figures as it ends.
    while psql(f"select count(*) {OTHERS}").strip() != "0":
        time.sleep(0.05)
    return int(psql("select seq_tup_read from pg_stat_user_tables where relname = 'clients'"))


@pytest.fixture(autouse=True)
def server(clients, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("PGHOST", "127.0.0.1")
    [extension] = Path(str(files("duckdb_extension_postgres_scanner"))).rglob("*.duckdb_extension")
    duckdb.connect().execute(f"install '{extension}'")
    Path("init.sql").write_text(blocks(PAGE, "sql")[0])
    psql(
        "drop table if exists clients; drop role if exists analyst",
        "create table clients (client_id int, income text, owner bool, branch int, risk text)",
        "copy clients from stdin (format csv)",
        "create role analyst login password 'hunter2'",
        "grant select (ctid, income, owner, branch, risk) on clients to analyst",
        rows=clients.to_csv(index=False, header=False),
    )


def test_the_recipe_scans_the_rows_once_and_not_the_excluded_column(monkeypatch):
    select, apply = blocks(PAGE, "bash")[0].splitlines()
    with monkeypatch.context() as analyst:
        analyst.setenv("PGUSER", "analyst")
        analyst.setenv("PGPASSWORD", "hunter2")
        run(select)
        with pytest.raises(sqlfs.SourceError, match="denied"):
            sqlfs.select(":memory:", "risk", init="init.sql")
    assert rows_scanned() == 300
    result = sqlfs.show("runs.duckdb")
    assert (result.selected, result.rows) == (["income", "owner"], 300)
    assert "client_id" in [column.name for column in result.columns]
    run(apply)
    assert duckdb.sql("from 'selected.parquet'").shape == (300, 3)
    assert rows_scanned() == 600


def test_a_wrong_password_is_named_as_the_cause_but_not_shown():
    Path("init.sql").write_text("attach 'user=analyst password=hunter3' as pg (type postgres)")
    with pytest.raises(sqlfs.SourceError, match="authentication failed") as caught:
        sqlfs.select(":memory:", "risk", init="init.sql")
    assert "hunter3" not in "".join(traceback.format_exception(caught.value))
