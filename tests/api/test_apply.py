import json
import os
import shutil
from unittest.mock import Mock

import duckdb
import pytest
from typer.testing import CliRunner

import sqlfs
from sqlfs_cli.main import app

pytestmark = pytest.mark.usefixtures("shell")

ODD = 'the "kind"; --'
CLIENTS = """
    select
        cast(i % 3 as decimal(9, 2)) as debt,
        cast(['a', 'b'][i % 2 + 1] as enum('b', 'a')) as "the ""kind""; --",
        i % 7 as noise,
        case when i < 118 then cast(i % 3 + i % 2 > 1 as tinyint) end as risk
    from range(120) r(i)
"""
WANTED = 'select debt, "the ""kind""; --", risk from clients'


def select(source, **options):
    result = sqlfs.select(source, "risk", **options)
    assert result.selected == ["debt", ODD]


def execute(path, sql):
    with duckdb.connect(path) as connection:
        return connection.execute(sql).fetchall()


def contents(path, query):
    with duckdb.connect(path) as connection:
        rows = connection.sql(query)
        return rows.columns, [str(each) for each in rows.types], rows.fetchall()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "bank.duckdb"
    execute(path, f"create table clients as {CLIENTS}")
    select(path)
    return path


@pytest.fixture
def bank(original, tmp_path):
    return shutil.copy(original, tmp_path / "bank.duckdb")


def test_a_view_and_a_table_have_all_rows_and_the_original_types(bank):
    columns = ["debt", ODD, "risk"]
    assert sqlfs.apply(bank, view="a view") == sqlfs.Applied(1, "view", "a view", columns, None, [])
    assert sqlfs.apply(bank, into="copy").rows == 120
    assert (
        contents(bank, 'from "a view"') == contents(bank, 'from "copy"') == contents(bank, WANTED)
    )


def test_a_parquet_file_from_a_database_that_is_left_unchanged(bank, tmp_path):
    before, output = bank.read_bytes(), tmp_path / "it's.parquet"
    assert sqlfs.apply(bank, output=output).rows == 120
    assert bank.read_bytes() == before
    written = duckdb.read_parquet(str(output))
    assert [str(each) for each in written.types] == ["DECIMAL(9,2)", "VARCHAR", "TINYINT"]
    assert written.fetchall() == execute(bank, WANTED)


@pytest.mark.parametrize(
    "rows",
    [
        {"table": "clients"},
        {"table": "sales.people"},
        {"query": "select * from sales.people; -- all"},
        {"query": "with c as (from clients) from c -- all"},
    ],
)
def test_a_view_survives_renaming_and_attaching(bank, tmp_path, rows):
    execute(bank, "create schema sales; create table sales.people as from clients")
    select(bank, **rows)
    assert sqlfs.apply(bank, view="slim").warnings == []
    expected, renamed = execute(bank, WANTED), bank.rename(tmp_path / "other.duckdb")
    assert execute(renamed, "from slim") == expected
    decoys = "create table clients (x int); create schema sales; create table sales.people (x int)"
    attached = f"{decoys}; attach '{renamed}' as third (read_only); from third.slim"
    assert execute(":memory:", attached) == expected


def test_a_query_that_names_its_catalog_is_warned_of(bank):
    select(bank, query="from bank.main.clients")
    [warning] = sqlfs.apply(bank, view="slim").warnings
    assert "names the database 'bank'" in warning


def test_the_default_is_the_newest_run_that_selects(bank):
    sqlfs.rank(bank, "risk", top=1, keep="noise")
    sqlfs.validate(bank, "risk", features="debt", judge="linear")
    assert sqlfs.apply(bank, view="newest").columns == ["noise", "risk"]
    assert sqlfs.apply(bank, 1, view="first").columns == ["debt", ODD, "risk"]
    with pytest.raises(sqlfs.OptionError, match="Run 3 is a validate run"):
        sqlfs.apply(bank, 3, view="third")


def test_nothing_selected_leaves_the_target(bank):
    sqlfs.select(bank, "risk", exclude=["debt", ODD])
    applied = sqlfs.apply(bank, into="slim")
    assert applied.columns == ["risk"] and "selected no column" in applied.warnings[0]


def test_a_data_file_is_read_again_with_its_options(tmp_path):
    file, results = tmp_path / "rows.csv", tmp_path / "results.duckdb"
    file.write_text("1,500|x|no\n2,500|x|yes\n" * 20 + "-|x|no\n")
    options = {"delimiter": "|", "header": 0, "decimal": ",", "missing": "-"}
    sqlfs.select(file, "column3", results=results, **options)
    sqlfs.apply(results, into="slim")
    sqlfs.apply(results, output=tmp_path / "slim.parquet")
    expected = [(1.5, "no"), (2.5, "yes")] * 20 + [(None, "no")]
    assert execute(results, "from slim") == expected
    assert execute(results, f"from '{tmp_path}/slim.parquet'") == expected
    with pytest.raises(sqlfs.OptionError, match=r"rows\.csv, which a view .* --into"):
        sqlfs.apply(results, view="v")
    file.unlink()
    with pytest.raises(sqlfs.SourceError, match="no longer there"):
        sqlfs.apply(results, into="again")


def test_another_database_gives_its_rows_in_their_types(bank, tmp_path):
    results = tmp_path / "results.duckdb"
    query = "select *, md5(noise::text)::uuid u, (1::hugeint << 126) + noise h from clients"
    sqlfs.select(bank, "risk", query=query, keep=["u", "h"], exclude="noise", results=results)
    assert sqlfs.apply(results, into="clients").columns == ["debt", ODD, "u", "h", "risk"]
    expected = f'select debt, "the ""kind""; --", u, h, risk from ({query})'
    assert contents(results, "from clients") == contents(bank, expected)
    assert sqlfs.apply(results, output=tmp_path / "slim.parquet").rows == 120


def test_a_frame_cannot_be_read_again(tmp_path):
    select(duckdb.sql(CLIENTS).df(), results=tmp_path / "results.duckdb")
    with pytest.raises(sqlfs.SourceError, match="DataFrame in memory"):
        sqlfs.apply(tmp_path / "results.duckdb", into="slim")


def test_the_users_transaction_stays_theirs(bank):
    with duckdb.connect(bank) as connection:
        connection.begin()
        sqlfs.apply(connection, into="slim")
        assert connection.sql("select count(*) from slim").fetchall() == [(120,)]
        connection.rollback()
        assert ("slim",) not in connection.sql("show tables").fetchall()


def test_replacing_takes_the_option(bank, tmp_path):
    file = tmp_path / "old.parquet"
    execute(bank, f"create table t as select 1; create view v as from t; copy t to '{file}'")
    for place, rows in [
        ({"view": "V"}, "v"),
        ({"into": "t"}, "t"),
        ({"output": file}, f"'{file}'"),
    ]:
        with pytest.raises(sqlfs.OptionError, match=r"already exists.*--replace"):
            sqlfs.apply(bank, **place)
        assert execute(bank, f"from {rows}") == [(1,)]
        sqlfs.apply(bank, replace=True, **place)
        assert execute(bank, f"from {rows}") == execute(bank, WANTED)


def test_the_source_and_the_results_are_never_replaced(bank):
    execute(bank, "create view inner_ as from clients; create macro outer_() as table from inner_")
    select(bank, query="from outer_()")
    before = contents(bank, "from clients")
    for run, place, message in [
        (1, {"into": "CLIENTS"}, "never replaced"),
        (1, {"view": "clients"}, "never replaced"),
        (2, {"into": "clients"}, "never replaced"),
        (2, {"view": "inner_"}, "never replaced"),
        (1, {"into": "sqlfs_runs"}, "cannot be a name"),
        (1, {"view": "SQLFS_latest"}, "cannot be a name"),
        (1, {"output": bank}, "writes Parquet"),
        (1, {}, "one of --view"),
        (1, {"view": "a", "into": "b"}, "one of --view"),
    ]:
        with pytest.raises(sqlfs.OptionError, match=message):
            sqlfs.apply(bank, run, replace=True, **place)
    assert contents(bank, "from clients") == contents(bank, "from inner_") == before


@pytest.mark.parametrize("how", ["file", "folder", "query", "pattern"])
def test_a_parquet_source_is_never_replaced(bank, tmp_path, how):
    file = tmp_path / "parts" / "rows.parquet"
    file.parent.mkdir()
    execute(bank, f"copy clients to '{file}'")
    if how in ("file", "folder"):
        select(file if how == "file" else file.parent, results=bank)
    else:
        select(bank, query=f"from '{file if how == 'query' else file.parent / '*.parquet'}'")
    before = file.read_bytes()
    with pytest.raises(sqlfs.OptionError, match="the source of the run"):
        sqlfs.apply(bank, output=file, replace=True)
    assert file.read_bytes() == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("alter table clients drop debt", "no longer has the column 'debt'"),
        ("drop table clients", '"clients", can no longer be read'),
        (
            "alter table clients rename to c; "
            "create view clients as select * replace (error('broken ' || debt) as debt) from c",
            "broken",
        ),
    ],
)
def test_a_failure_changes_nothing(bank, tmp_path, change, message):
    file = tmp_path / "old.parquet"
    execute(bank, f"create table old as select 1; copy old to '{file}'; {change}")
    for place in ({"into": "old"}, {"output": file}):
        with pytest.raises(sqlfs.SqlfsError, match=message):
            sqlfs.apply(bank, replace=True, **place)
    assert execute(bank, f"from old union all from '{file}'") == [(1,), (1,)]
    assert sorted(tmp_path.iterdir()) == [bank, file]


def test_the_command(bank):
    told = CliRunner().invoke(app, ["apply", str(bank), "--into", "slim"]).stdout
    assert told.startswith("The table slim has 3 column(s) for run 1, in 120 rows")
    command = ["apply", str(bank), "--run", "1", "--into", "slim", "--replace", "--json"]
    assert json.loads(CliRunner().invoke(app, command).stdout)["rows"] == 120


def test_carried_columns_come_first_and_none_comes_twice(bank):
    applied = sqlfs.apply(bank, view="v", carry=["NOISE", "debt", "risk"])
    assert applied.columns == ["noise", "debt", ODD, "risk"]
    assert contents(bank, "from v") == contents(bank, WANTED.replace("debt", "noise, debt"))
    with pytest.raises(sqlfs.OptionError, match=r"--carry: .* Did you mean 'noise'"):
        sqlfs.apply(bank, into="t", carry="nois")


@pytest.mark.parametrize("kind", ["view", "into"])
@pytest.mark.parametrize("schema", ['the "marts"', "bank"])
def test_another_schema_may_reuse_the_sources_name_month_after_month(bank, kind, schema):
    for _ in range(2):
        applied = sqlfs.apply(bank, schema=schema, replace=True, **{kind: "clients"})
    assert applied.name == f"{schema}.clients"
    made = 'from bank."{}".clients'.format(schema.replace('"', '""'))
    assert contents(bank, made) == contents(bank, WANTED.replace("clients", "main.clients"))
    assert "noise" in contents(bank, "from main.clients")[0]
    with pytest.raises(sqlfs.OptionError, match="already exists"):
        sqlfs.apply(bank, schema=schema, **{kind: "clients"})
    with pytest.raises(sqlfs.OptionError, match="never replaced"):
        sqlfs.apply(bank, schema="MAIN", replace=True, **{kind: "clients"})


def test_a_view_in_another_schema_never_reads_a_namesake_there(bank):
    execute(bank, "create schema marts; create table marts.clients as from main.clients limit 1")
    sqlfs.apply(bank, view="v", schema="marts")
    assert execute(bank, "select count(*) from marts.v") == [(120,)]
    select(bank, query="from clients")
    with pytest.raises(sqlfs.OptionError, match="would mean another table"):
        sqlfs.apply(bank, view="w", schema="marts")
    sqlfs.apply(bank, view="w", schema="other")
    assert execute(bank, "select count(*) from other.w") == [(120,)]


@pytest.mark.parametrize("kind", ["timestamp", "timestamptz"])
def test_the_selected_part_of_a_date_can_be_added(tmp_path, kind):
    path = tmp_path / "calls.duckdb"
    moment = f"{kind} '2024-01-01 00:30:00+00' + to_hours(i * 5)"
    execute(
        path,
        f"create table t as select {moment} as called, i * 5 % 24 < 6 as y from range(2000) r(i)",
    )
    sqlfs.select(path, "y")
    assert sqlfs.apply(path, view="plain").columns == ["called", "y"]
    assert sqlfs.apply(path, view="v", parts=True).columns == ["called", "called_hour", "y"]
    hours = "set timezone = 'Asia/Tokyo'; select distinct called_hour from v where y order by 1"
    assert execute(path, hours) == [(hour,) for hour in range(6)]


@pytest.mark.parametrize(
    ("key", "written"),
    [
        ("(1::hugeint << 62) + noise", "BIGINT"),
        ("-(1::hugeint << 100) + noise", "DECIMAL(38,0)"),
        ("nullif(noise, 1)::uhugeint << 100", "DECIMAL(38,0)"),
        ("(1::uhugeint << 127) + noise::uhugeint", "VARCHAR"),
        ("(noise::hugeint << 124) + 1", "VARCHAR"),
        ("[{'HUGEINT': (1::hugeint << 100) + noise}]", "STRUCT(HUGEINT DECIMAL(38,0))[]"),
    ],
)
def test_wide_integers_keep_every_digit_in_parquet(bank, tmp_path, key, written):
    query, file = f"select *, {key} as id from clients", tmp_path / "slim.parquet"
    select(bank, query=query, exclude="id")
    sqlfs.apply(bank, output=file, carry="id")
    assert contents(bank, f"select id from '{file}'")[1] == [written]
    digits = "select id::varchar from ({})"
    assert execute(bank, digits.format(f"from '{file}'")) == execute(bank, digits.format(query))


@pytest.mark.parametrize(
    ("rows", "inside", "outside"),
    [
        ("parts/*.parquet", "parts/new.parquet", "parts/out/new.parquet"),
        ("from 'parts/*.parquet'", "parts/new.parquet", "parts/out/new.parquet"),
        ("from '~/parts/*.parquet'", "parts/out/../new.parquet", "rows.parquet"),
        ("from 'parts/**/*.parquet'", "parts/out/new.parquet", "new.parquet"),
        ("from read_parquet('parts')", "parts/out/new.parquet", "new.parquet"),
        ("from lake where '*' != 'parts'", "parts/new.parquet", "new.parquet"),
    ],
)
def test_a_new_file_does_not_join_its_own_source(
    bank, tmp_path, monkeypatch, rows, inside, outside
):
    home = tmp_path / "home [1]"
    (home / "parts" / "out").mkdir(parents=True)
    monkeypatch.chdir(home)
    monkeypatch.setenv("HOME", str(tmp_path / "link"))
    (tmp_path / "link").symlink_to(home)
    execute(
        bank, "copy clients to 'parts/rows.parquet'; create view lake as from 'parts/*.parquet'"
    )
    if rows.startswith("from"):
        select(bank, query=rows)
    else:
        select(tmp_path / "link" / rows, results=bank)
    with pytest.raises(sqlfs.OptionError, match="the source of the run"):
        sqlfs.apply(bank, output=inside)
    assert sqlfs.apply(bank, output=outside).rows == 120


def test_a_replaced_file_keeps_its_permissions(bank, tmp_path):
    file, page = tmp_path / "old.parquet", sqlfs.report(bank, tmp_path / "old.html")
    file.touch()
    for path in (file, page):
        path.chmod(0o600)
        os.utime(path, (0, 0))
    sqlfs.apply(bank, output=file, replace=True)
    sqlfs.report(bank, page)
    for path in (file, page):
        assert path.stat().st_mode & 0o777 == 0o600 and path.stat().st_mtime > 0


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
def test_a_replaced_file_keeps_its_group_or_else_gives_the_new_one_no_rights(
    bank, tmp_path, monkeypatch
):
    def replaced():
        sqlfs.apply(bank, output=file, replace=True)
        return file.stat().st_uid, file.stat().st_gid, file.stat().st_mode & 0o777

    file = tmp_path / "old.parquet"
    file.touch(0o640)
    os.chown(file, 12, 34)
    assert replaced() == (12, 34, 0o640)
    monkeypatch.setattr(os, "chown", Mock(side_effect=PermissionError))
    assert replaced() == (0, os.getegid(), 0o600)
