import duckdb
import pandas as pd
import pytest

import sqlfs


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "client"}, "no table or view 'client'. Did you mean 'clients'"),
        ({"target": "rsk"}, "no column 'rsk'. Did you mean 'risk'"),
        ({"exclude": "brunch"}, "--exclude: there is no column 'brunch'. Did you mean 'branch'"),
        ({"query": "from clients limit 0"}, "no rows"),
        ({"query": "from clients where risk = 'low'"}, "only one class"),
        ({"query": "select income, null as risk from clients"}, "always missing"),
        ({"query": "select risk from clients"}, "no column besides"),
        (
            {
                "query": "select income, client_id / 7 as risk from clients",
                "class_weight": "balanced",
            },
            "--class-weight",
        ),
        ({"task": "regression"}, "cannot be read as numbers"),
        ({"task": "regression", "target_bins": 3}, "--target-bins contradicts --task regression"),
        ({"query": "select income, 'c' || client_id as risk from clients"}, "nearly every row"),
        ({"query": "select income, [risk] as risk from clients"}, "cannot be used"),
        (
            {
                "query": "select 1 a, i % 10001 as risk from range(40004) t(i)",
                "task": "classification",
            },
            "10,000 classes",
        ),
        ({"query": "from nowhere"}, "--query fails"),
        ({"query": "selec 1"}, "not valid SQL"),
        ({"query": "delete from clients returning *"}, "one SELECT"),
        ({"query": "from clients; drop table clients"}, "one SELECT"),
        ({"query": "from clients", "table": "clients"}, "--table and --query"),
        ({"target_bins": 3}, "cannot be read as numbers"),
        ({"target_bins": 1}, "--target-bins must be"),
        ({"keep": "income", "exclude": "INCOME"}, "--keep and --exclude"),
        ({"nominal": "branch", "numeric": "branch"}, "--nominal and --numeric"),
        ({"exclude": "risk"}, "--target and --exclude"),
        ({"keep": ["income", "owner"], "max_features": 1}, "--max-features allows 1"),
        ({"method": "lanzi", "tolerance": 0.1}, "contradicts --method lanzi"),
        ({"method": "exakt"}, "Did you mean 'exact'"),
        ({"discretize": "mdl", "bins": 3}, "contradicts --discretize"),
        ({"tolerance": 5}, "share of the rows"),
        ({"tolerance": float("nan")}, "share of the rows"),
        ({"time_limit": 0}, "above 0"),
        ({"threads": 0}, "--threads"),
        ({"memory_limit": "plenty"}, "--memory-limit"),
        ({"results": "other.duckdb", "save": False}, "contradicts --no-save"),
        ({"results": "no/such/folder.duckdb"}, "does not exist"),
        ({"delimiter": ";"}, "for data files"),
        ({"no_screen": True}, "Did you mean 'screen'"),
        ({"tabel": "clients"}, "Did you mean 'table'"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(shell, bank, options, message):
    before = bank.read_bytes()
    with pytest.raises(sqlfs.SqlfsError, match=message):
        sqlfs.select(bank, **{"target": "risk", **options})
    assert bank.read_bytes() == before
    assert list(bank.parent.iterdir()) == [bank]


@pytest.mark.parametrize("name", ["bnak.duckdb", "bnak.csv"])
def test_a_missing_file_is_not_created(bank, name):
    for call in (lambda path: sqlfs.select(path, "risk"), sqlfs.runs, sqlfs.show):
        with pytest.raises(sqlfs.SourceError, match="does not exist"):
            call(bank.parent / name)
    assert list(bank.parent.iterdir()) == [bank]


def test_a_failed_run_creates_no_results_file(tmp_path, clients):
    with pytest.raises(sqlfs.OptionError):
        sqlfs.select(clients, "nothing", results=tmp_path / "runs.duckdb")
    assert not list(tmp_path.iterdir())


def test_a_file_that_only_claims_to_be_a_database_is_left_alone(tmp_path, clients):
    path = tmp_path / "notes.duckdb"
    path.write_text("dear diary")
    for call in (
        lambda: sqlfs.select(path, "risk"),
        lambda: sqlfs.select(clients, "risk", results=path),
    ):
        with pytest.raises(sqlfs.SourceError, match="not a DuckDB database"):
            call()
    assert path.read_text() == "dear diary"


def test_one_of_several_tables_must_be_named(bank):
    with duckdb.connect(bank) as connection:
        connection.execute("create schema old; create table old.clients as from clients limit 99")
    with pytest.raises(sqlfs.OptionError, match=r"'clients', 'old\.clients'"):
        sqlfs.select(bank, "risk")
    assert sqlfs.score(bank, "risk", "owner", table="clients").rows == 300
    assert sqlfs.score(bank, "risk", "owner", table="OLD.clients").rows == 99


@pytest.mark.parametrize("target", ["client_id / 7", "client_id"])
def test_a_continuous_target_is_no_mistake(bank, target):
    query = f"select income, {target} as risk from clients"
    assert sqlfs.select(bank, "risk", query=query).task == "regression"


def test_what_is_no_table_is_refused():
    with pytest.raises(sqlfs.SourceError, match="cannot read a dict"):
        sqlfs.select({"a": [1]}, "a")
    with pytest.raises(sqlfs.SourceError, match="More than one column is named 'a'"):
        sqlfs.select(pd.DataFrame([[1, 2, 3]], columns=["a", "a", "y"]), "y")


def test_too_many_unbinned_columns_are_refused(monkeypatch, rng):
    monkeypatch.setattr("sqlfs.preparation.coding.MAX_DICTIONARIES", 2)
    frame = pd.DataFrame(rng.random((300, 3))).assign(y=[0, 1] * 150)
    with pytest.raises(sqlfs.DataError, match="the limit is 2"):
        sqlfs.select(frame, "y", discretize="none", screen=False)


def test_too_wide_a_table_is_refused(monkeypatch, clients):
    monkeypatch.setattr("sqlfs.engines.table.MAX_COLUMNS", 4)
    with pytest.raises(sqlfs.DataError, match="5 columns, and the limit is 4"):
        sqlfs.select(clients, "risk")
