"""The monthly job, run by a shell as its page has it."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlfs

PAGE = (Path(__file__).parents[2] / "docs" / "monthly.md").read_text(encoding="utf-8")
[JOB], [RISKIEST, CHANGES] = (
    re.findall(rf"```{kind}\n(.*?)```", PAGE, re.S) for kind in ("bash", "sql")
)


def month(rng, cause="income"):
    """`salary` and `income` are two measures of one thing, so either would do."""
    level, other = rng.integers(0, 3, (2, 1500))
    table = pd.DataFrame(
        {"client_id": range(1500), "salary": level, "income": level, "debt": other}
    )
    return table.assign(risk=np.where((table[cause] == 0) ^ (rng.random(1500) < 0.1), "bad", "ok"))


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_job_keeps_its_columns_until_the_cause_changes(tmp_path, rng):
    def run(table):
        table.to_csv(tmp_path / "clients.csv", index=False)
        script = f'sqlfs() {{ "{sys.executable}" -m sqlfs_cli "$@"; }}\n{JOB}'
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        subprocess.run(["bash", "-c", script], cwd=tmp_path, env=environment, check=True)
        with duckdb.connect(tmp_path / "bank.duckdb") as bank:
            return bank.sql("from marts.risk_features").columns, bank.sql(CHANGES).fetchall()

    free_choice = sqlfs.select(month(rng), "risk").selected
    [other] = {"salary", "income"} - set(free_choice)
    assert run(month(rng).drop(columns=free_choice))[0] == ["client_id", other, "risk"]
    assert run(month(rng)) == (["client_id", other, "risk"], [])
    assert run(month(rng, "debt"))[1] == [("debt", "added"), (other, "removed")]


def test_rows_that_arrive_later_are_scored_in_plain_duckdb(tmp_path):
    path, file = tmp_path / "bank.duckdb", Path(__file__).parents[2] / "docs" / "clients.csv"
    sqlfs.load(file, path)
    sqlfs.select(path, "risk")
    with duckdb.connect(path) as bank:
        bank.sql("create table applicants as select * exclude risk from clients limit 0")
        sqlfs.apply(bank, view="scored", on="applicants", predict=True, carry="client_id")
        bank.sql("insert into applicants select * exclude risk from clients")
        joined = f"select prediction, risk from ({RISKIEST.rstrip()[:-1]}) natural join clients"
        assert bank.sql(joined).fetchall() == [("high", "high")] * 10


def test_the_preferred_run_comes_from_where_the_run_would_go(tmp_path, bank, clients):
    store = tmp_path / "runs.duckdb"
    first = sqlfs.select(clients, "risk", results=store, prefer_run="latest")
    assert "no earlier run" in first.warnings[0]
    sqlfs.select(clients, "owner", results=store)
    sqlfs.rank(clients, "risk", results=store)
    later = sqlfs.select(clients.drop(columns="owner"), "RISK", results=store, prefer_run="latest")
    assert later.options["prefer_run"] == 1
    assert "Run 1 selected 'owner', which the table no longer has." in later.warnings
    assert sqlfs.select(bank, "risk", results=store, prefer_run="3").options["prefer_run"] == 3
    sqlfs.select(bank, "risk")
    assert sqlfs.select(bank, "risk", save=False, prefer_run="latest").options["prefer_run"] == 1


def test_a_run_that_cannot_be_preferred_is_refused(tmp_path, bank, clients):
    with pytest.raises(sqlfs.OptionError, match="needs the database of earlier runs"):
        sqlfs.select(clients, "risk", prefer_run=1)
    with pytest.raises(sqlfs.StoreError, match="has no run 1"):
        sqlfs.select(clients, "risk", prefer_run=1, results=tmp_path / "new.duckdb")
    assert not (tmp_path / "new.duckdb").exists()
    sqlfs.validate(bank, "risk", features="owner", judge="linear")
    with pytest.raises(sqlfs.OptionError, match="is a validate run"):
        sqlfs.select(bank, "risk", prefer_run=1)
