import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import sqlfs

ANSWER = ["income", "owner"]


def objects(connection):
    return connection.sql(
        "select table_name from information_schema.tables order by all"
    ).fetchall()


def settings(connection):
    return connection.sql("select name, value from duckdb_settings() order by all").fetchall()


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame,
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype({"income": "category", "risk": "category", "owner": object}),
        lambda frame: frame.assign(
            branch=pd.cut(frame.branch, 2), owner=frame.owner.astype("Sparse")
        ),
        pl.from_pandas,
        pa.Table.from_pandas,
        lambda frame: pa.Table.from_pandas(frame).to_reader(),
        duckdb.from_df,
        lambda frame: duckdb.connect().from_df(frame).filter("client_id >= 0"),
    ],
)
def test_any_frame_gives_the_same_selection(clients, convert):
    result = sqlfs.select(convert(clients), "risk")
    assert (result.selected, result.rows, result.run_id) == (ANSWER, 300, None)


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_keeps_names_that_differ_only_in_case(clients, convert):
    frame = clients.rename(columns={"branch": "Owner"}).iloc[:, ::-1]
    result = sqlfs.select(convert(frame), "risk")
    assert [each.name for each in result.columns] == ["Owner", "owner", "income", "client_id"]
    assert result.selected == ["owner", "income"]


@pytest.mark.parametrize(
    "with_odd",
    [
        lambda frame: pl.from_pandas(frame).insert_column(1, pl.Series("odd", [None] * 300)),
        lambda frame: pl.from_pandas(frame).with_columns(odd=pl.lit(1, pl.Int128)),
        lambda frame: pa.table(frame).add_column(0, "odd", pa.array([1] * 300, pa.decimal256(50))),
        lambda frame: pa.table(frame.assign(odd=np.ones(300, np.float16))).to_reader(
            max_chunksize=7
        ),
        lambda frame: frame.assign(odd=np.ones(300, np.longdouble)),
    ],
)
def test_a_column_that_duckdb_cannot_take_is_skipped_with_the_reason(clients, with_odd):
    result = sqlfs.select(with_odd(clients), "risk")
    assert result.selected == ANSWER
    [odd] = [column for column in result.columns if column.name == "odd"]
    assert odd.status == "skipped"
    assert any(cause in odd.reason for cause in ("DuckDB cannot take it (", "missing", "empty"))


def test_categories_give_what_their_values_give(clients):
    frame = clients.assign(
        income=clients.income.where(clients.client_id > 9), note=["it's]", "A", "a"] * 100
    )
    order = pd.CategoricalDtype(["unused", "mid", "low", "high"], ordered=True)
    coded = frame.astype({"income": order, "note": "category", "risk": "category"})
    assert sqlfs.select(coded, "risk").columns == sqlfs.select(frame, "risk").columns


def test_big_endian_numbers_are_read(clients):
    assert sqlfs.select(clients.astype({"owner": ">i4"}), "risk").selected == ANSWER


def test_a_pivot_is_a_query(bank):
    query = "pivot clients on income using count(*) group by client_id, owner, risk"
    assert sqlfs.select(bank, "risk", query=query).selected == ["owner", "low"]
    assert sqlfs.apply(bank, into="wide").rows == 300
    assert sqlfs.apply(bank, output=bank.with_name("wide.parquet")).rows == 300
    with pytest.raises(sqlfs.SqlfsError, match=r"(?i)pivot"):
        sqlfs.apply(bank, view="live")


@pytest.mark.parametrize(
    "query",
    [
        "delete from clients returning *",
        "from clients; drop table clients",
        "insert into clients pivot clients on income",
        "with gone as (delete from clients returning *) from gone",
        "from clients); drop table clients; select (1",
        "",
    ],
)
def test_nothing_but_one_query_is_run(bank, query):
    with pytest.raises(sqlfs.SqlfsError, match="query"):
        sqlfs.select(bank, "risk", query=query)
    assert sqlfs.score(bank, "risk", "owner").rows == 300


def test_the_log_names_the_file_of_each_query(bank, caplog):
    with caplog.at_level("DEBUG", "sqlfs.sql"):
        assert sqlfs.select(bank, "risk").selected == ANSWER
    assert any(message.startswith("-- sql/sources/tables.sql\n") for message in caplog.messages)


def test_a_late_surprise_in_an_object_column_is_not_lost():
    frame = pd.DataFrame({"x": pd.Series([1] * 5001 + [1.4, "a"], dtype=object)})
    assert sqlfs.score(frame.assign(y=[0] * 5001 + [1, 1]), "y", "x").inconsistent_rows == 0


@pytest.mark.parametrize(
    "name",
    [
        'say "hi"',
        "a;b --",
        "$table",
        "${x}",
        "[1]",
        "select",
        "rowid",
        "label",
        "v0",
        "{0}",
        "it's",
        "a\nb",
    ],
)
def test_any_name_works_as_column_target_and_table(tmp_path, clients, name):
    quoted = '"' + name.replace('"', '""') + '"'
    path = tmp_path / "sqlfs.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(
            f"create table {quoted} as select * rename (income as {quoted}) from clients"
        )
    assert sqlfs.select(path, "risk", table=name).selected == [name, "owner"]
    assert sqlfs.show(path).selected == [name, "owner"]
    assert sqlfs.rank(path, name, top=1).target == name
    validated = sqlfs.validate(path, "risk", features=[name, "owner"], judge="c45")
    assert validated.selected.accuracy == 1


@pytest.mark.parametrize(
    "query",
    ["from clients;", "from clients -- all; of them", "select *, ';é' as e from clients ; -- end"],
)
def test_a_query_may_end_as_people_end_them(bank, query):
    assert sqlfs.select(bank, "risk", query=query).selected == ANSWER


def test_a_query_that_differs_each_time_is_run_once(bank):
    result = sqlfs.select(bank, "risk", query="from clients where random() < 0.8")
    assert (result.selected, result.inconsistent_rows) == (ANSWER, 0)


ODD = """set integer_division = true; set default_order = 'desc'; set default_collation = 'nocase';
    set default_null_order = 'nulls_first'; set preserve_insertion_order = false;
    set memory_limit = '777MB'; create schema elsewhere; use elsewhere"""


def test_an_odd_connection_changes_no_result_and_is_left_as_it_was(rng):
    frame = pd.DataFrame(
        {"case": rng.choice(["a", "A", None], 900), "x": rng.integers(0, 500, 900)}
    )
    frame["many"] = [f"{'kK'[n % 2]}{n // 2}" for n in rng.integers(0, 300, 900)]
    frame["y"] = pd.Series((frame.case == "a") ^ (frame.x > 200)).map({True: "p", False: "P"})
    with duckdb.connect() as connection:
        connection.execute(ODD)
        connection.from_df(frame).create("rows")
        before = objects(connection), settings(connection)
        for job in (sqlfs.select, sqlfs.rank):
            odd = job(connection, "y", threads=1, memory_limit="500MB")
            pd.testing.assert_frame_equal(odd.features, job(frame, "y").features)
        grouped = [sqlfs.rank(each, "y", group="many").d2 for each in (connection, frame)]
        assert grouped[0] == grouped[1]
        assert sqlfs.score(connection, "y", "many") == sqlfs.score(frame, "y", "many")
        held_out = [
            sqlfs.validate(each, "y", features="x").fold_scores for each in (connection, frame)
        ]
        assert held_out[0] == held_out[1]
        assert (objects(connection), settings(connection)) == before


def test_a_locked_down_read_only_connection_is_searched_too(tmp_path, rng):
    frame = pd.DataFrame(rng.integers(0, 2, (600, 6))).add_prefix("x")
    with duckdb.connect(tmp_path / "t.duckdb") as connection:
        connection.from_df(frame.assign(y=frame.x1 ^ frame.x2 ^ frame.x4)).create("rows")
    with duckdb.connect(tmp_path / "t.duckdb", read_only=True) as connection:
        connection.execute(
            "set python_enable_replacements = false; set enable_external_access = false;"
            "set lock_configuration = true"
        )
        assert sqlfs.select(connection, "y").selected == ["x1", "x2", "x4"]


@pytest.mark.parametrize("save", [None, True])
def test_the_users_transaction_stays_theirs(bank, save):
    with duckdb.connect(bank) as connection:
        connection.execute("begin; delete from clients where client_id >= 200")
        with pytest.raises(sqlfs.OptionError):
            sqlfs.select(connection, "nothing")
        assert sqlfs.select(connection, "risk", save=save).rows == 200
        assert (len(objects(connection)) > 1) == bool(save)
        connection.execute("rollback")
        assert objects(connection) == [("clients",)]
        assert connection.execute("select count(*) from clients").fetchone() == (300,)


def test_a_read_only_connection_works(bank, tmp_path):
    with duckdb.connect(bank, read_only=True) as connection:
        assert sqlfs.select(connection, "risk", results=tmp_path / "runs.duckdb").run_id == 1
        assert sqlfs.select(bank, "risk", save=False).selected == ANSWER
        assert objects(connection) == [("clients",)]


def test_a_path_that_this_program_has_open_works(bank):
    with duckdb.connect(bank) as connection:
        assert sqlfs.select(bank, "risk").run_id == 1
        assert connection.execute("select count(*) from sqlfs_runs").fetchone() == (1,)


def test_a_small_memory_limit_spills(rng):
    query = "select " + ", ".join(f"hash(i + {n}000000) % 4 as x{n}" for n in range(1, 25))
    query += ", (x1 + x2) % 2 as y from range(1000000) as t (i)"
    result = sqlfs.select(duckdb.sql(query), "y", memory_limit="150MB", threads=1)
    assert result.selected == ["x1", "x2"]


def test_load_copies_a_file_and_replaces_only_on_request(tmp_path, clients):
    file, database = tmp_path / "my clients.csv", tmp_path / "new.duckdb"
    clients.to_csv(file, index=False, sep=";")
    loaded = sqlfs.load(file, database)
    assert (loaded.table, loaded.rows, list(loaded.columns)) == ("my clients", 300, list(clients))
    clients[:100].to_csv(file, index=False)
    with pytest.raises(sqlfs.OptionError, match=r"already exists.*replace"):
        sqlfs.load(file, database, "MY CLIENTS")
    assert sqlfs.load(file, database, replace=True).rows == 100
    assert sqlfs.select(database, "risk").rows == 100


def test_a_failed_load_leaves_nothing_and_loses_nothing(tmp_path, bank):
    ragged = tmp_path / "clients.csv"
    ragged.write_text("a,b\n1,2\n3,4\n5,6,7\n8,9\n")
    for database in (tmp_path / "new.duckdb", bank):
        with pytest.raises(sqlfs.SourceError, match="4"):
            sqlfs.load(ragged, database, replace=True)
    assert set(tmp_path.iterdir()) == {bank, ragged}
    assert sqlfs.score(bank, "risk", "owner").rows == 300


def test_load_works_inside_the_users_transaction(tmp_path):
    file = tmp_path / "late.csv"
    file.write_text("title,,\nx,day,y\n" + "1,2020-01-31,a\n" * 30_000 + "1.5,2020-02-01,b\n")
    with duckdb.connect() as connection:
        connection.execute("begin; create table mine (a int)")
        loaded = sqlfs.load(file, connection, target="y")
        connection.execute("commit")
        assert objects(connection) == [("late",), ("mine",)]
    assert loaded.columns == {"x": "DOUBLE", "day": "DATE", "y": "VARCHAR"}


@pytest.mark.parametrize("source", ["frame", "table", "query", "parquet"])
@pytest.mark.parametrize("name", ["x", "RowId", "file_row_number"])
def test_a_table_scanned_in_halves_has_every_row_once_whatever_its_names(
    tmp_path, rng, source, name
):
    values = rng.choice([0, 1, 90_000, np.nan], 25_000)
    frame = pd.DataFrame({name: values, "y": rng.random(25_000) < 0.5})
    with duckdb.connect() as connection:
        connection.from_df(frame).create("t")
        connection.table("t").write_parquet(str(tmp_path / "t.parquet"))
        rows = {"frame": frame, "parquet": tmp_path / "t.parquet"}.get(source, connection)
        query = "from t" if source == "query" else None
        score = sqlfs.score(rows, "y", [name], query=query, discretize="none")
    groups = frame.groupby(name, dropna=False).y
    assert score.inconsistent_rows == np.minimum(groups.sum(), groups.size() - groups.sum()).sum()
