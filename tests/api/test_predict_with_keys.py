"""Scoring by a key, whose points lie in tables beside the view."""

from dataclasses import replace

import duckdb
import numpy as np
import pytest

import sqlfs
from sqlfs.api.session import open_store
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.errors import EngineError
from sqlfs.results.model import Axis, DensePoints, Lookup, Model
from tests.measures import points_reference

VALUES = 6000
ODD = 'My "view"; --'


def query(path, statement):
    with duckdb.connect(path) as connection:
        return connection.execute(statement).fetchall()


def beside(path):
    names = "select schema_name, table_name from duckdb_tables() where table_name like '%lookup%'"
    return set(query(path, names))


def store(path, model, kind="numeric", **types):
    result = replace(sqlfs.show(path), model=model, sql_types=types)
    columns = tuple(replace(each, kind=kind) for each in result.columns)
    with open_store(path, write=True) as opened:
        opened.save(replace(result, columns=columns))


def by_key(write):
    """Predicts the key, -1 for a missing one and 0 for others."""
    axis = Axis("x", None, values=(None, *map(write, range(VALUES))))
    points = DensePoints(np.arange(-1.0, VALUES)[:, None])
    return Model((), (0.0,), (), (Lookup((axis,), points),))


@pytest.fixture
def path(tmp_path):
    """Its newest run predicts `y`."""
    path = tmp_path / "a.duckdb"
    query(path, "create table t as select i as id, i % 4 as x, x / 3 as y from range(99) t(i)")
    sqlfs.select(path, "y", keep="x", exclude="id", task="regression")
    query(
        path,
        f"create or replace table t as select i as id, nullif(i * 7 % {VALUES + 9}, 5) as x, "
        f"case when x is null then -1 when x < {VALUES} then x else 0 end as y "
        "from range(9000) t(i)",
    )
    store(path, by_key(float), x="BIGINT")
    return path


def right(path, relation, setup=""):
    [(count,)] = query(path, f"{setup}; select count(*) from {relation} where prediction = y")
    return count == 9000


@pytest.mark.parametrize("schema", [None, "a", 'Other "one"'])
def test_the_view_outlives_the_run_and_the_name_of_its_file(path, schema):
    sqlfs.apply(path, view=ODD, schema=schema, predict=True)
    assert [own for own, _ in beside(path)] == [schema or "main"]
    sqlfs.forget(path, keep_last=0)
    moved = path.rename(path.with_name("b.duckdb"))
    view = ".".join('"' + each.replace('"', '""') + '"' for each in (schema or "main", ODD))
    assert right(moved, view)
    assert right(":memory:", f"other.{view}", f"attach '{moved}' as other (read_only)")


@pytest.mark.parametrize(
    ("was", "write", "now", "unknown"),
    [
        ("VARCHAR", str, "varchar", None),
        ("VARCHAR", "{:06}".format, "bigint", "count as other values"),
        ("BIGINT", str, "double", "count as other values"),
        ("BIGINT", float, "varchar", None),
    ],
)
def test_a_key_is_found_in_any_type(path, was, write, now, unknown):
    store(path, by_key(write), "nominal", x=was)
    query(path, f"alter table t alter x type {now}")
    applied = sqlfs.apply(path, view="v", predict=True)
    sqlfs.apply(path, into="w", predict=True)
    assert right(path, "v") and right(path, "w")
    [(others, present)] = query(path, f"select count_if(x::double >= {VALUES}), count(x) from t")
    expected = [f"{others} of its {present:,} values {unknown}."] if unknown else []
    assert [each.split("where ")[1] for each in applied.warnings] == expected
    [(sql,)] = query(path, "select sql from duckdb_views() where view_name = 'v'")
    assert "list_position" not in sql and "list_contains" not in sql


@pytest.mark.parametrize("written", [0, 10_000])
def test_every_kind_of_lookup_is_scored_on_an_odd_connection(path, rng, monkeypatch, written):
    monkeypatch.setattr("sqlfs.engines.duckdb.lists.MAX_LISTED", written)
    model, rows = points_reference.varied_model(rng, 1), points_reference.varied_rows(rng)
    with open_store(path, write=True) as opened:
        opened.engine.rows(f"create table new as {points_reference.as_query(opened.engine, rows)}")
    store(path, model)
    sqlfs.apply(path, view="v", on="new", carry="id", predict=True)
    found = query(path, "set default_collation = 'nocase'; select prediction from v order by id")
    np.testing.assert_allclose(found, points_reference.sums(model, rows), atol=1e-12)
    assert bool(beside(path)) == (not written)


@pytest.mark.parametrize("source", ["big", "backwards"])
def test_a_table_and_a_file_keep_the_order_and_leave_nothing(path, tmp_path, source):
    query(
        path,
        "create table big as select i as place, (hash(i) % 9000)::bigint as x "
        "from range(300000) t(i); create view backwards as from big order by place desc",
    )
    options, file = {"on": source, "carry": "place", "predict": True}, tmp_path / "a.parquet"
    with duckdb.connect(path) as connection:
        before = connection.sql("show all tables").fetchall()
        sqlfs.apply(connection, output=file, **options)
        sqlfs.apply(connection, into="w", **options)
        expected = connection.sql(f"select place from {source}").fetchall()
        for made in ("w", f"'{file}'"):
            assert connection.sql(f"select place from {made}").fetchall() == expected
        assert connection.execute("drop table w; show all tables").fetchall() == before


def test_lookup_tables_do_not_pile_up(path):
    sqlfs.apply(path, view="other", predict=True)
    others = beside(path)
    sqlfs.apply(path, view="v", predict=True)
    for change in ("select 1", "drop view v", "alter view v rename to w"):
        query(path, change)
        sqlfs.apply(path, view="w" if "rename" in change else "V", predict=True, replace=True)
        assert len(beside(path) - others) == 1
    sqlfs.apply(path, view="w", replace=True)
    assert beside(path) == others and right(path, "other")


@pytest.mark.parametrize(
    "claim",
    [
        "create view mine as from {0}",
        "create macro mine() as table from {0}",
        "create or replace table {0} as from {0}",
        "comment on table {0} is 'mine'",
        "alter table {0} rename to my_lookup",
    ],
)
def test_a_table_that_the_user_took_over_stays(path, claim):
    sqlfs.apply(path, view="v", predict=True)
    [(_, name)] = beside(path)
    query(path, claim.format(name))
    before = beside(path)
    sqlfs.apply(path, view="v", predict=True, replace=True)
    assert before < beside(path)


def test_a_lookup_table_is_no_source_and_is_never_overwritten(path):
    sqlfs.apply(path, view="v", predict=True)
    [(_, name)] = beside(path)
    assert sqlfs.score(path, "y", ["x"]).rows == 9000
    with pytest.raises(sqlfs.OptionError, match="cannot be a name"):
        sqlfs.apply(path, into=name.upper(), replace=True)


@pytest.mark.parametrize("in_transaction", [False, True])
def test_a_failure_changes_nothing(path, monkeypatch, in_transaction):
    sqlfs.apply(path, view="v", predict=True)
    before, rows = beside(path), DuckDBEngine.rows

    def fail_late(engine, statement):
        if statement.startswith("create or replace view"):
            raise EngineError("The disk is full.")
        return rows(engine, statement)

    monkeypatch.setattr(DuckDBEngine, "rows", fail_late)
    with duckdb.connect(path) as connection:
        connection.execute("begin" if in_transaction else "select 1")
        with pytest.raises(EngineError, match="disk is full"):
            sqlfs.apply(connection, view="v", predict=True, replace=True)
        connection.execute("commit" if in_transaction else "select 1")
    assert beside(path) == before and right(path, "v")


def test_many_classes_follow_their_weights(path):
    classes = tuple("abcdefghijklmnopqrstuvwxyz")
    weights = (0.0, 1.0, 3.0, *[1.0] * 23)
    store(path, Model(classes, (5.0, 1.0, *[0.0] * 24), (), (), class_weights=weights))
    sqlfs.apply(path, view="v", predict=True)
    assert query(path, "select distinct prediction from v") == [("c",)]


@pytest.mark.parametrize("now", ["bigint", "double"])
def test_a_view_without_a_large_key_keeps_the_order_of_its_source(path, rng, now):
    """With `double`, the labels of `n` are respelt."""
    texts = Axis("t", None, values=tuple(f"k{at}" for at in rng.permutation(3000)))
    codes = Axis("n", None, values=tuple(map(str, range(17))))
    numbers = Axis("x", None, values=tuple(map(float, range(200))))
    lookups = []
    for axes in [(texts,), (codes,), (numbers,), (codes, numbers), (texts, codes)]:
        cells = rng.integers([axis.size for axis in axes], size=(3000, len(axes))).tolist()
        lookups.append(Lookup(axes, {tuple(cell): (rng.normal(),) for cell in cells}))
    model = Model((), (0.0,), (), tuple(lookups))
    query(
        path,
        "create table big as select i as place, 'k' || hash(i, 1) % 3300 as t, "
        f"(hash(i, 2) % 20)::{now} as n, nullif(hash(i, 3) % 220, 5)::bigint as x "
        "from range(260000) r(i)",
    )
    store(path, model, t="VARCHAR", n="BIGINT", x="BIGINT")
    sqlfs.apply(path, view="v", on="big", carry="place", predict=True)
    found = np.array(query(path, "set threads = 2; select place, prediction from v"))
    assert (found[:, 0] == np.arange(260_000)).all()
    rows = query(path, "select t, n::int::text, x from big limit 9000")
    expected = points_reference.sums(model, [dict(zip("tnx", row, strict=True)) for row in rows])
    np.testing.assert_allclose(found[:9000, 1:], expected, atol=1e-12)
