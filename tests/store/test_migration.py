from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

import sqlfs
from sqlfs.results import Effect, SubsetScore
from sqlfs.store import Store

SHAPE = """
select table_name, column_name, data_type, is_nullable, column_default, comment
from duckdb_columns() where table_name like 'sqlfs%' order by table_name, column_index
"""


def query(path, statement):
    with duckdb.connect(path) as connection:
        return connection.execute(statement).fetchall()


def shown(path):
    return [sqlfs.show(path, run) for run in (1, 2, 3)]


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old.duckdb"
    query(path, Path(__file__).with_name("format_1.sql").read_text())
    return path


def test_old_runs_show_plot_report_and_apply_without_a_migration(old, tmp_path):
    before = old.read_bytes()
    selection, ranking, validation = shown(old)
    assert (selection.selected, selection.task, selection.d2) == (["a"], "classification", None)
    assert selection.columns[0].cut_points == [0.5] and selection.effects.empty
    assert selection.plot().axes[0].lines[0].get_ydata().tolist() == [0.5, 0]
    assert [bar.get_width() for bar in ranking.plot().axes[0].patches] == [0.5, 0]
    assert validation.verdict.startswith("The selection is 10.0 points above all columns")
    for run, words in [(1, "Proven minimal"), (2, "0.5000 ± 0.1000"), (3, "100.0%")]:
        assert words in sqlfs.report(old, tmp_path / "page.html", run).read_text(encoding="utf-8")
    assert sqlfs.apply(old, 1, output=tmp_path / "a.parquet").columns == ["a", "y"]
    assert old.read_bytes() == before


def test_the_first_new_run_migrates_to_the_tables_of_a_new_database(old, bank):
    query(old, "create view mine as select name, reason from sqlfs_latest")
    before = shown(old)
    result = sqlfs.select(old, "y", table="clients")
    sqlfs.select(bank, "risk")
    assert query(old, SHAPE) == query(bank, SHAPE)
    assert query(old, "from sqlfs_format") == [(2, 5)]
    assert (shown(old), sqlfs.show(old)) == (before, result)
    assert len(query(old, "from mine")) == 2


@pytest.mark.parametrize("table", ["format", "subsets", "validation"])
def test_a_database_that_lost_a_table_migrates(old, table):
    query(old, f"drop table sqlfs_{table}")
    assert sqlfs.validate(old, "y", features="a") == sqlfs.show(old)
    assert sqlfs.show(old, 1).selected == ["a"]


def test_a_failed_save_leaves_format_1(old, monkeypatch):
    def fail(*_):
        raise sqlfs.EngineError("The disk is full.")

    before = query(old, SHAPE)
    monkeypatch.setattr(Store, "_insert", fail)
    assert sqlfs.select(old, "y").run_id is None
    assert (query(old, SHAPE), query(old, "from sqlfs_format")) == (before, [(1, 4)])


def test_every_field_of_format_2_reads_back(old, engine):
    first = sqlfs.show(old, 1)
    figures = {"gain": 0.2, "gain_alone": 0.3, "drift": 0.01}
    column = replace(first.columns[0], rank=1, substitutes=["b'"], parts=["hour"], **figures)
    result = replace(
        first,
        task="regression",
        d2=-0.25,
        inconsistent_rows=None,
        columns=(column, first.columns[1]),
        best_subsets=(SubsetScore(0, [], None, None, 0), SubsetScore(1, ["a"], None, 0.5, 0.2)),
        bin_effects=(
            Effect("z", 1, "up to 3", 20, None, -1.5),
            Effect("z", 2, "missing", 40, None, 2.0),
            Effect("a", 1, "x", 60, "yes", 0.5),
        ),
    )
    Store(engine, "memory").save(result)
    assert Store(engine, "memory").load(1) == result
    assert engine.rows("select class from sqlfs_effects where name = 'a'") == [("yes",)]
    assert result.to_dict()["effects"][2]["class"] == result.effects["class"][2] == "yes"
