"""Rows that an init file reaches."""

import logging
import re
import sqlite3
import traceback
from contextlib import closing

import duckdb
import pandas as pd
import pytest

import sqlfs
from sqlfs.engines.duckdb.censor import censored, values_in
from tests.docs.test_examples import ROOT, run

ANSWER, SECRET = ["income", "owner"], "hunter2"


@pytest.fixture
def init(tmp_path):
    def write(script):
        (tmp_path / "init.sql").write_text(script, encoding="utf-8-sig")
        return tmp_path / "init.sql"

    return write


@pytest.fixture
def home(tmp_path):
    """A database with a table `clients` that is not the one meant."""
    with duckdb.connect(tmp_path / "home.duckdb") as connection:
        connection.execute("create table clients as select 1 as income, 1 as owner, 1 as risk")
    return tmp_path / "home.duckdb"


def test_the_manuals_recipe_for_another_file_runs(bank, init, monkeypatch):
    page = (ROOT / "docs" / "warehouse.md").read_text(encoding="utf-8")
    [(script, rows)] = re.findall(r"Another DuckDB file \| `(.*?)` \| `(.*?)`", page)
    monkeypatch.chdir(init(script).parent)
    bank.rename("sales.duckdb")
    options = f":memory: --init init.sql {rows} --target risk"
    assert run(f"sqlfs select {options} --results runs.duckdb --quiet").split() == ANSWER
    for command in [f"rank {options}", f"score {options} --feature owner"]:
        assert "300" in run(f"sqlfs {command}")
    with pytest.raises(sqlfs.OptionError, match=r"needed init='init\.sql'"):
        sqlfs.apply("runs.duckdb", into="chosen")
    assert sqlfs.apply("runs.duckdb", into="chosen", init="init.sql").rows == 300


@pytest.mark.parametrize("rows", [{"table": "clients"}, {"query": "from clients"}])
def test_use_decides_where_rows_are_read_but_not_where_anything_is_written(bank, home, init, rows):
    script, before = init(f"attach '{bank}' as far; use far"), bank.read_bytes()
    result = sqlfs.select(home, "risk", init=script, **rows)
    assert (result.selected, result.run_id) == (ANSWER, 1)
    assert sqlfs.apply(home, into="chosen", init=script).rows == 300
    assert sqlfs.score(home, "risk", "owner", table="chosen").rows == 300
    assert bank.read_bytes() == before


def test_a_connection_gets_its_databases_back(bank, init):
    with duckdb.connect() as connection:
        for _ in range(2):
            script = init(f"attach '{bank}' as far; use far")
            assert sqlfs.select(connection, "risk", init=script).selected == ANSWER
        assert connection.execute("show databases").fetchall() == [("memory",)]


def test_the_statements_are_neither_logged_nor_stored(bank, init, tmp_path, caplog):
    script = init(f"set variable password = '{SECRET}'; attach '{bank}' as far (read_only)")
    with caplog.at_level(logging.DEBUG, "sqlfs.sql"):
        result = sqlfs.select(":memory:", "risk", init=script, results=tmp_path / "runs.duckdb")
    assert result.selected == ANSWER
    assert "far" in caplog.text
    assert SECRET not in caplog.text + str(result.to_dict())
    assert SECRET.encode() not in (tmp_path / "runs.duckdb").read_bytes()


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"select 1;\ncreate secret (type s3 secret '{SECRET}'", "not valid SQL"),
        (f"select '{SECRET}", "not valid SQL"),
        (f"select 1; select {SECRET}", "statement 2 fails. Binder Error"),
        (f"select cast('it''s {SECRET}!' as integer)", "statement 1 fails. Conversion Error"),
        (f"select error('a-' || '{SECRET}')", "statement 1 fails"),
        (f"attach 'no/{SECRET}.duckdb' as a (read_only)", "does not exist"),
        (f"create view t as select 1 as risk, cast('{SECRET}' as integer) as x", "Conversion"),
    ],
)
def test_no_error_repeats_the_statements(init, script, cause):
    with pytest.raises(sqlfs.SqlfsError, match=cause) as caught:
        sqlfs.select(":memory:", "risk", init=init(script))
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (f"from query_table(x || '{SECRET}')", "Catalog Error: Table with name ... does not exist"),
        (f"select current_setting(x || '{SECRET}')", "Catalog Error: unrecognized configuration"),
        (f"select current_setting(x || $${SECRET}$$)", "Catalog Error"),
        (f"from query(x || 'selec {SECRET}')", "Parser Error"),
        (f"select struct_extract({{'a': 1}}, x || '{SECRET}')", "Binder Error"),
        ("select error(x || 'hun' || 'ter2') as risk", "Invalid Input Error"),
        ("select error(x || 2718281) as risk", "Invalid Input Error"),
    ],
)
def test_no_kind_of_error_shows_a_macros_text(init, body, cause):
    script = init(f"create macro fetched(x) as table {body}")
    with pytest.raises(sqlfs.SourceError, match=re.escape(cause)) as caught:
        sqlfs.select(":memory:", "risk", init=script, query="from fetched('')")
    assert not re.search(f"{SECRET}|2718281", "".join(traceback.format_exception(caught.value)))


def test_no_error_shows_a_secret_while_rows_are_copied(bank, init, tmp_path):
    view = "attach '{}' as far; create view t as select * replace ({} as income) from far.clients"
    runs, script = tmp_path / "runs.duckdb", init(view.format(bank, "income"))
    sqlfs.select(":memory:", "risk", table="t", init=script, results=runs)
    init(view.format(bank, f"if(client_id < 299, income, error('{SECRET}'))"))
    with pytest.raises(sqlfs.SqlfsError, match="Invalid Input") as caught:
        sqlfs.apply(runs, into="chosen", init=script)
    assert SECRET not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("query", "diagnosis"),
    [
        (
            "select cast(income as integer) as risk from t",
            r"string .(low|mid|high). to INT32 .* income",
        ),
        ("select incom from t", r'(?s)column "incom" .*not found in FROM clause.*"income"'),
        ("from far.client", r"(?s)Table with name client does not exist.*clients"),
    ],
)
def test_an_error_keeps_its_diagnosis(bank, init, monkeypatch, query, diagnosis):
    monkeypatch.chdir(bank.parent)
    script = init(
        "attach 'bank.duckdb' as far (type duckdb); -- A column that does not exist\n"
        "create view t as select income, risk from far.clients where income != 'not in use'"
    )
    with pytest.raises(sqlfs.SourceError, match=diagnosis):
        sqlfs.select(":memory:", "risk", init=script, query=query)


def test_addresses_and_unquoted_passwords_are_hidden():
    secrets = values_in('create secret (type postgres, password "open sesame", key_id k1)')
    message = 'No "host=db password=stored", s3://b/a?sig=9, "open" or k1 in column "age"'
    assert censored(message, secrets) == 'No ..., ... ... or ... in column "age"'


def test_a_skipped_binary_column_names_the_remedy(bank):
    query = "select encode(income) as income, owner, risk from clients"
    [skipped] = [c for c in sqlfs.select(bank, "risk", query=query).columns if c.name == "income"]
    assert "decode" in skipped.reason and "sqlite_all_varchar" in skipped.reason


def test_what_is_no_file_of_statements_is_refused(bank):
    for given, cause in [(bank, "a database"), (f"attach 'password={SECRET}'", "No such file")]:
        with pytest.raises(sqlfs.OptionError, match=cause) as caught:
            sqlfs.select(":memory:", "risk", init=given)
        assert SECRET not in str(caught.value)
    with pytest.raises(sqlfs.OptionError, match="Only a database"):
        sqlfs.select(":memory:", "risk", query="select 1 as risk", save=True)


def test_a_view_is_read_once_and_without_the_columns_that_are_not_needed(bank):
    with duckdb.connect(bank) as connection:
        connection.execute(
            "create sequence reads; create view costly as select * exclude (client_id), "
            "error('fetched') || client_id as raw_a, error('fetched') || branch as note "
            "from clients where nextval('reads') > 0"
        )
        options = {"table": "costly", "exclude": "note", "exclude_like": "raw_*"}
        result = sqlfs.select(connection, "risk", **options)
        assert connection.execute("select currval('reads')").fetchone() == (300,)
        assert sqlfs.score(connection, "risk", ANSWER, table="costly").inconsistent_rows == 0
        validated = sqlfs.validate(connection, "risk", features=ANSWER, judge="linear", **options)
        assert validated.rows == 300
    assert result.selected == ANSWER
    assert {"raw_a", "note"} <= {each.name for each in result.columns if "exclu" in each.reason}


@pytest.mark.parametrize(
    ("url", "line"),
    [
        (f"postgresql://me:{SECRET}@127.0.0.1/bank", "(type postgres, read_only);"),
        ("s3://bucket/clients.parquet", "create secret (type s3"),
        (f"https://127.0.0.1/a.db?key={SECRET}", "load httpfs;"),
    ],
)
def test_the_refusal_of_a_url_shows_the_lines_to_write(shell, url, line):
    with pytest.raises(sqlfs.SourceError, match=r":memory: with --init init\.sql") as caught:
        sqlfs.select(url, "risk")
    assert line in str(caught.value)
    assert SECRET not in str(caught.value)


def test_the_refusal_of_a_sqlite_file_shows_the_lines_to_write(clients, tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        clients.to_sql("clients", connection)
    with pytest.raises(sqlfs.SourceError, match=r"type sqlite, read_only"):
        sqlfs.select(tmp_path / "shop.db", "risk")


def test_the_refusal_of_a_delta_folder_shows_the_lines_to_write(shell, clients, tmp_path):
    (tmp_path / "_delta_log").mkdir()
    clients.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(sqlfs.SourceError, match="load delta;") as caught:
        sqlfs.select(tmp_path, "risk")
    assert f"""--query "from delta_scan('{tmp_path}')\"""" in str(caught.value)


@pytest.mark.parametrize("setting", ["enable_external_access", "python_enable_replacements"])
def test_a_frame_is_read_where_duckdb_may_not_look_at_variables(tmp_path, setting):
    init = tmp_path / "init.sql"
    init.write_text(f"set {setting} = false;")
    frame = pd.DataFrame({"x": [0, 1] * 50, "y": ["a", "b"] * 50})
    assert sqlfs.select(frame, "y", init=init).selected == ["x"]
