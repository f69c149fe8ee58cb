"""The recipes for SQLite, Delta and Iceberg, as the manual and the refusals give them."""

import os
import re
import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

import duckdb
import pandas as pd
import pytest

import sqlfs
from tests.docs.test_examples import ROOT, run

pytestmark = pytest.mark.skipif(
    not os.environ.get("SQLFS_EXTENSIONS"), reason="SQLFS_EXTENSIONS does not promise them"
)
PACKAGES = {"sqlite": "sqlite_scanner", "delta": "delta", "iceberg": "iceberg", "avro": "avro"}


@pytest.fixture(autouse=True)
def _home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


def write_init(script):
    """Only what the script installs is there, as if it had been downloaded."""
    for name in re.findall(r"install (\w+)", script):
        [file] = Path(str(files(f"duckdb_extension_{PACKAGES[name]}"))).rglob("*.duckdb_extension")
        duckdb.connect().execute(f"install '{file}'")
    Path("init.sql").write_text(script)


def from_the_manual(place):
    page = (ROOT / "docs" / "warehouse.md").read_text(encoding="utf-8")
    return re.search(rf"\| {place} \| `(.*?)` \| `(.*?)`", page).groups()


def from_the_refusal(source):
    with pytest.raises(sqlfs.SourceError) as caught:
        sqlfs.select(source, "risk")
    return re.search(r"(?s)init.sql:\n(.*)\nThen .* init.sql and (.*)", str(caught.value)).groups()


def select(script, rows, options=""):
    write_init(script)
    run(f"sqlfs select :memory: --init init.sql {rows} --target risk --results r.duckdb {options}")
    return sqlfs.show("r.duckdb")


@pytest.mark.parametrize("told_by", ["manual", "refusal", "query"])
def test_sqlite_columns_are_typed_by_what_they_hold(shell, rng, told_by):
    rows = 900
    table = pd.DataFrame(
        {
            "income": rng.integers(10_000, 90_000, rows),
            "kind": rng.choice(["a", "b", None], rows),
            "age": rng.integers(18, 80, rows),
            "seen": pd.date_range("2024-01-01", periods=rows, freq="5h").astype(str),
            "photo": b"\xff\xd8",
        }
    )
    causes = [table.income > 50_000, table.kind == "a", table.age > 50, table.index * 5 % 24 < 9]
    table["risk"] = (sum(causes) > 1).astype(int)
    with closing(sqlite3.connect("shop.sqlite")) as shop, shop:
        shop.execute("create table clients (income, kind, age integer, seen, photo blob, risk)")
        table.to_sql("clients", shop, if_exists="append", index=False)
        shop.execute("update clients set age = '' where rowid = 7")
    script, name = from_the_manual("SQLite")
    if told_by == "refusal":
        script, name = from_the_refusal("shop.sqlite")
        script, name = script.replace("FILE", "shop.sqlite"), "--table db.main.clients"
    elif told_by == "query":
        name = "--query 'from shop.clients'"
    result = select(script, name, "--exclude photo")
    kinds = {each.name: each.kind for each in result.columns if each.name in result.selected}
    assert kinds == {"income": "numeric", "kind": "nominal", "age": "numeric", "seen": "numeric"}
    assert "photo" in [each.name for each in result.columns]
    applied = sqlfs.apply("r.duckdb", init="init.sql", output="a.parquet", parts=True)
    assert applied.rows == rows and "seen_hour" in applied.columns


def test_sqlite_without_the_setting_names_it():
    with closing(sqlite3.connect("shop.sqlite")) as shop:
        shop.executescript("create table t (age integer, risk); insert into t values ('', 1)")
    write_init("install sqlite; load sqlite; attach 'shop.sqlite' as shop (type sqlite, read_only)")
    with pytest.raises(sqlfs.SourceError, match=r'(?s)Invalid type in column "age".*all_varchar'):
        sqlfs.select(":memory:", "risk", init="init.sql")
    with pytest.raises(sqlfs.OptionError, match="sqlite_all_varchar"):
        sqlfs.select(":memory:", "risk", init="init.sql", exclude="age")


def assert_read_without_the_deleted_rows(recipe):
    result = select(*recipe)
    assert (result.selected, result.rows) == (["income", "owner"], 250)


@pytest.mark.parametrize("told_by", ["manual", "refusal"])
def test_delta(shell, clients, told_by):
    from deltalake import DeltaTable, write_deltalake

    write_deltalake("lake/clients", clients)
    DeltaTable("lake/clients").delete("client_id < 50")
    recipe = from_the_manual("Delta") if told_by == "manual" else from_the_refusal("lake/clients")
    assert_read_without_the_deleted_rows(recipe)


@pytest.mark.parametrize("told_by", ["manual", "refusal", "refusal, with a hint"])
def test_iceberg(shell, clients, tmp_path, told_by):
    import pyarrow as pa
    from pyiceberg.catalog.sql import SqlCatalog

    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=str(tmp_path))
    catalog.create_namespace("lake")
    rows = pa.Table.from_pandas(clients)
    table = catalog.create_table("lake.clients", rows.schema)
    table.append(rows)
    table.delete("client_id < 50")
    current = Path(table.metadata_location)
    if told_by == "manual":
        script, query = from_the_manual("Iceberg")
        recipe = script, query.replace("VERSION.metadata.json", current.name)
    else:
        if "hint" in told_by:
            current.with_name("version-hint.text").write_text(current.name.split(".")[0])
            current.with_name("00009-uncommitted.metadata.json").touch()
        recipe = from_the_refusal("lake/clients")
    assert_read_without_the_deleted_rows(recipe)
