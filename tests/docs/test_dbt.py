"""The manual's recipe for dbt, run by the dbt-duckdb that .ci/run installs."""

import os
import shutil
import subprocess

import duckdb
import pytest

import sqlfs
from tests.docs.test_examples import ROOT, blocks

pytestmark = pytest.mark.skipif(
    not os.environ.get("SQLFS_DBT"), reason="SQLFS_DBT does not name a dbt with dbt-duckdb"
)
PROJECT = "name: bank\nprofile: bank\nflags: {send_anonymous_usage_stats: false}\n"
PROFILES = "bank: {target: dev, outputs: {dev: {type: duckdb, path: bank.duckdb, threads: 2}}}\n"
BY_QUERY = """
import sqlfs

def model(dbt, session):
    return sqlfs.select(session, "risk", query=dbt.ref("clients").sql_query()).effects
"""


def test_the_recipe_builds_typed_tables(tmp_path):
    csv, frozen = ROOT / "docs" / "clients.csv", tmp_path / "frozen.duckdb"
    result = sqlfs.select(csv, "risk", results=frozen)
    sql = sqlfs.apply(frozen, sql=True, predict=True, on="clients", carry="client_id").sql
    features, scores = blocks(ROOT / "docs" / "deploying.md", "py")
    files = {
        "dbt_project.yml": PROJECT,
        "profiles.yml": PROFILES,
        "models/risk_features.py": features,
        "models/risk_scores.py": scores,
        "models/risk_effects.py": BY_QUERY,
        "models/kept.sql": sql.replace("clients as source", "{{ ref('clients') }} as source"),
        "models/clients.sql": "{{ config(materialized='table') }} select * from 'clients.csv'",
    }
    (tmp_path / "models").mkdir()
    shutil.copy(csv, tmp_path)
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    done = subprocess.run(
        [os.environ["SQLFS_DBT"], "run", "--profiles-dir", "."],
        cwd=tmp_path,
        env=os.environ | quiet,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    with duckdb.connect(tmp_path / "bank.duckdb") as built:
        types = dict(row[:2] for row in built.sql("describe risk_features").fetchall())
        assert [*types] == [*result.features]
        wanted = {"merit": "DOUBLE", "rank": "BIGINT", "reason": "VARCHAR", "parts": "VARCHAR[]"}
        assert wanted.items() <= types.items()
        chosen = built.sql("select name from risk_features where status = 'selected'").fetchall()
        assert [name for (name,) in chosen] == result.selected
        assert len(built.table("risk_effects")) == len(result.effects)
        for scored in ("risk_scores", "kept"):
            right = f"select avg((prediction = c.risk)::int) from {scored} join clients c"
            assert built.sql(f"{right} using (client_id)").fetchall()[0][0] > 0.85
        assert sqlfs.show(built).selected == result.selected
