import shutil
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

import sqlfs
from sqlfs.results import Effect, SubsetScore
from sqlfs.results.model import Axis, Lookup, Model, Slope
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


@pytest.fixture(params=[1, 2, 3])
def version(request):
    return request.param


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A folder with a database of each released format."""
    folder = tmp_path_factory.mktemp("released")
    for each in (1, 2, 3):
        query(folder / "db.duckdb", Path(__file__).with_name(f"format_{each}.sql").read_text())
        shutil.copy(folder / "db.duckdb", folder / f"{each}.duckdb")
    return folder


@pytest.fixture
def old(tmp_path, released, version):
    return shutil.copy(released / f"{version}.duckdb", tmp_path / "old.duckdb")


def test_old_runs_show_plot_report_and_apply_without_a_migration(old, tmp_path):
    before = old.read_bytes()
    selection, ranking, validation = shown(old)
    assert (selection.selected, selection.task, selection.d2) == (["a"], "classification", None)
    assert selection.columns[0].cut_points == [0.5] and selection.effects.empty
    assert selection.plot().axes[0].lines[0].get_ydata().tolist() == [0.5, 0]
    assert [bar.get_width() for bar in ranking.plot().axes[0].patches] == [0.5, 0]
    assert validation.verdict == "Accuracy: the selection 100.0%, and all columns 90.0%."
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
    assert query(old, "from sqlfs_format") == [(4, 5)]
    assert (shown(old), sqlfs.show(old)) == (before, result)
    assert len(query(old, "from mine")) == 2


@pytest.mark.parametrize("table", ["format", "subsets", "validation"])
def test_a_database_that_lost_a_table_migrates(old, table):
    query(old, f"drop table sqlfs_{table}")
    assert sqlfs.validate(old, "y", features="a", judge="linear") == sqlfs.show(old)
    assert sqlfs.show(old, 1).selected == ["a"]


INDEXES = "select sql, comment from duckdb_indexes() order by index_name"


@pytest.fixture
def indexed(old):
    query(
        old,
        """
        create index "it's mine" on sqlfs_subsets (run_id, (size + 1), concat(size, 'a, ''b'));
        comment on index "it's mine" is 'for the dashboard';
        create unique index folds on sqlfs_validation (run_id, "position");
        create index runs on sqlfs_runs (run_id);
        create schema other;
        """,
    )
    return old


def test_the_users_indexes_outlast_the_migration(indexed, bank):
    before = query(indexed, INDEXES), shown(indexed)
    with duckdb.connect(indexed) as connection:
        connection.execute("use other")
        result = sqlfs.select(connection, "y", table="main.clients", save=True)
    assert result == sqlfs.show(indexed)
    assert (query(indexed, INDEXES), shown(indexed)) == before
    sqlfs.select(bank, "risk")
    assert query(indexed, SHAPE) == query(bank, SHAPE)
    with pytest.raises(duckdb.ConstraintException):
        query(indexed, "insert into sqlfs_validation from sqlfs_validation")


def test_a_migration_that_is_rolled_back_keeps_the_indexes(indexed):
    before = query(indexed, INDEXES), query(indexed, SHAPE), shown(indexed)
    with duckdb.connect(indexed) as connection:
        connection.begin()
        assert sqlfs.select(connection, "y", table="clients", save=True).run_id == 5
        connection.rollback()
    assert (query(indexed, INDEXES), query(indexed, SHAPE), shown(indexed)) == before


def test_a_failed_save_leaves_the_old_format(old, version, monkeypatch):
    def fail(*_):
        raise sqlfs.EngineError("The disk is full.")

    before = query(old, SHAPE)
    monkeypatch.setattr(Store, "_insert", fail)
    assert sqlfs.select(old, "y").run_id is None
    assert (query(old, SHAPE), query(old, "from sqlfs_format")) == (before, [(version, 4)])


@pytest.mark.parametrize("version", [2])
def test_a_run_of_format_2_opens_whole_before_and_after_the_migration(old):
    before = sqlfs.show(old, 4)
    assert (before.task, before.d2, before.d2_low, before.model) == ("regression", 0.75, None, None)
    assert (before.columns[0].substitutes, before.columns[0].frequency) == (["b"], None)
    assert before.best_subsets[1] == SubsetScore(1, ["a"], None, 0.2, 0.75)
    assert before.bin_effects[1] == Effect("a", 2, "1", 30, None, 0.9)
    sqlfs.select(old, "y")
    assert sqlfs.show(old, 4) == before


@pytest.mark.parametrize("version", [3])
def test_a_model_of_format_3_predicts_alike_before_and_after_the_migration(old):
    def predicted():
        sqlfs.apply(old, 4, view="scored", on="clients", predict=True, replace=True)
        return query(old, "select distinct a, prediction from scored order by a")

    before = sqlfs.show(old, 4)
    assert (before.d2_low, before.d2_all, predicted()) == (0.7, None, [(0, 0.125), (1, 0.875)])
    assert (before.to_dict()["link"], before.model.low, before.model.high) == (
        "identity",
        None,
        None,
    )
    sqlfs.select(old, "y", table="clients")
    assert (sqlfs.show(old, 4), predicted()) == (before, [(0, 0.125), (1, 0.875)])


@pytest.mark.parametrize("version", [3])
def test_classes_of_format_3_have_the_logit_link(old):
    query(old, "update sqlfs_runs set classes = ['n', 'y'] where run_id = 4")
    query(old, "update sqlfs_points set points = [0, points[1]]")
    assert sqlfs.show(old, 4).link == "logit"
    sqlfs.select(old, "y", table="clients")
    assert sqlfs.show(old, 4).link == "logit"


def test_an_exported_database_of_an_old_format_migrates(old, tmp_path):
    query(old, f"export database '{tmp_path / 'exported'}' (format parquet)")
    copy = tmp_path / "copy.duckdb"
    query(copy, f"import database '{tmp_path / 'exported'}'")
    assert sqlfs.select(copy, "y", table="clients") == sqlfs.show(copy)
    assert shown(copy) == shown(old)


MODEL = Model(
    ("no", "o'c\0"),
    (0.0, 0.1 + 0.2),
    (Slope("a", None, -1e300, 2.5, 5e-324, (0.0, 1 / 3)),),
    (
        Lookup((Axis("a", None, cuts=(float("-inf"), 0.5)),), {(0,): (0, 1.0), (2,): (0, -1.0)}),
        Lookup(
            (Axis("b", "weekday", cuts=(4.0,)), Axis('"', None, values=("", None, "missing"))),
            {(2, 0): (0.0, 2.0), (1, 3): (0.0, 3.0)},
        ),
        Lookup((Axis("b", None, values=(None, 86_400.0)),), {(1,): (0.0, 4.0)}),
        Lookup((Axis("a", None, cuts=()),), {}),
        Lookup((Axis("n", None, cuts=(-1.0, 0.0, 9.5)),), {(2,): (0.0, 5.0), (3,): (0.0, 6.0)}),
    ),
)


def test_the_model_reads_back_and_reads_as_a_scorecard(old, engine):
    result = replace(sqlfs.show(old, 1), model=MODEL, sql_types={"a": "DOUBLE", "b": "DATE"})
    result = replace(result, columns=(*result.columns, replace(result.columns[1], name="n")))
    result.sql_types["n"] = "INTEGER"
    Store(engine, "memory").save(result)
    assert Store(engine, "memory").load(1) == result
    assert engine.rows(
        "select kind, feature, bin, high, points from sqlfs_scorecard where class <> 'no' "
        "order by term, bins"
    ) == [
        ("constant", None, None, None, 0.1 + 0.2),
        ("slope", "a", "per unit above 4.94065645841e-324, from -1e+300 to 2.5", 2.5, 1 / 3),
        ("lookup", "a", "missing", None, 1),
        ("lookup", "a", "over -inf up to 0.5", 0.5, -1),
        ("lookup", 'b (weekday) & "', "Mon to Fri & other values", None, 3),
        ("lookup", 'b (weekday) & "', "Sat to Sun & ", None, 2),
        ("lookup", "b", "1970-01-02", 86_400, 4),
        ("lookup", "n", "0", 0, 5),
        ("lookup", "n", "1 to 9", 9.5, 6),
    ]
    engine.rows("drop table sqlfs_bins")
    assert Store(engine, "memory").load(1).model is None


def test_a_link_with_bounds_and_the_slopes_of_tails_read_back(old, engine):
    ends = [(0.0, 10.0, 4.0), (10.0, 500.0, 10.0), (-90.0, 0.0, 0.0)]
    slopes = tuple(Slope("a", None, *each, (0.5,)) for each in ends)
    model = Model((), (1.0,), slopes, (), "log", 0.0, 7.5)
    result = replace(sqlfs.show(old, 1), model=model, task="survival", concordance=0.75)
    Store(engine, "memory").save(result)
    assert Store(engine, "memory").load(1) == result
    stored = "select concordance, link, prediction_low, prediction_high, class_weights"
    assert engine.rows(f"{stored} from sqlfs_runs") == [(0.75, "log", 0, 7.5, None)]
    assert engine.rows("select bin from sqlfs_scorecard where feature = 'a' order by term") == [
        ("per unit above 4, from 0 to 10",),
        ("per unit above 10, up to 500",),
        ("taken off per unit below 0, down to -90",),
    ]


def test_a_validation_has_the_concordance_of_its_selection(old, engine):
    result, shares = sqlfs.show(old, 3), {"all": 0.875, "selected": 0.75, "majority": 0.5}
    folds = tuple(replace(each, concordance=shares[each.variant]) for each in result.fold_scores)
    Store(engine, "memory").save(replace(result, fold_scores=folds))
    assert Store(engine, "memory").load(1).fold_scores == folds
    assert engine.rows("select concordance from sqlfs_runs") == [(0.75,)]


def test_shared_scores_read_back_and_read_as_points_by_class(old, engine):
    classes = tuple(f"c{at}" for at in range(1200))
    loadings = tuple((float(at), -1.0 * at * at) for at in range(1200))
    slope = Slope("a", None, 0.0, 9.0, 1.0, (0.5, 2.0))
    model = Model(classes, (1.0, 0.0), (slope,), (), class_weights=(2.0,) * 1200, loadings=loadings)
    result, store = replace(sqlfs.show(old, 1), model=model), Store(engine, "memory")
    store.save(result)
    assert Store(engine, "memory").load(1) == result
    assert engine.rows(
        "select kind, points from sqlfs_scorecard where class = 'c3' order by term"
    ) == [("constant", 3), ("slope", 3 * 0.5 - 9 * 2)]
    assert engine.count("sqlfs_scorecard") == 2400
    engine.rows("drop table sqlfs_loadings")
    assert Store(engine, "memory").load(1).model is None


def test_every_field_reads_back(old, engine):
    first = sqlfs.show(old, 1)
    figures = {"gain": 0.2, "gain_alone": 0.3, "drift": 0.01, "frequency": 0.9, "d2_lost": 0.1}
    figures["found_with"] = ["c"]
    column = replace(first.columns[0], rank=1, substitutes=["b'"], parts=["hour"], **figures)
    result = replace(
        first,
        task="regression",
        d2=-0.25,
        d2_low=-0.5,
        d2_high=0.0,
        cost=2.5,
        drifts_along="day",
        inconsistent_rows=None,
        columns=(column, first.columns[1]),
        best_subsets=(
            SubsetScore(0, [], None, None, 0),
            SubsetScore(2, ["a", "b"], None, 0.5, 0.2, 0.1, 0.3, 1),
            SubsetScore(1, ["c"], None, None, 0.4, 0.3, 0.5, 2),
        ),
        bin_effects=(
            Effect("z", 1, "up to 3", 20, None, -1.5, float("-inf"), 3),
            Effect("z", 2, "missing", 40, None, 2.0),
            Effect("a", 1, "x", 60, "yes", 0.5),
        ),
    )
    Store(engine, "memory").save(result)
    assert Store(engine, "memory").load(1) == result
    assert engine.rows("select class from sqlfs_effects where name = 'a'") == [("yes",)]
    assert result.to_dict()["effects"][2]["class"] == result.effects["class"][2] == "yes"


def test_old_runs_can_be_compared_but_not_checked_without_bins(old):
    before = old.read_bytes()
    assert (sqlfs.diff(old, 1, 2).kept, sqlfs.diff(old, 1, 2).d2) == (["a"], None)
    with pytest.raises(sqlfs.OptionError, match=r"stored before sqlfs 0\.3"):
        sqlfs.check(old, 1, on="clients", save=False)
    assert old.read_bytes() == before
