import shutil
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.api.session import open_store
from sqlfs.results.model import Axis, Lookup, Model, Slope
from sqlfs.results.schema import OWN_NAMES
from tests.reference import predict

ODD = 'o\'c "$x"; --'
CLASSES = {
    "two": ["no", 'it\'s "so"'],
    "few": ["a", "b", "ü", "d"],
    "many": [*"abcdefghijklmnopqrstuv"],
}


def query(path, statement, **frames):
    with duckdb.connect(path) as connection:
        for name, frame in frames.items():
            connection.register(name, frame)
        return connection.execute(statement).df()


def clients(task, count=6000):
    rng = np.random.default_rng(0)
    x, k, top, amount = rng.normal(size=(4, count))
    key, plan = rng.integers(60, size=count), rng.choice(["a", "A", ODD, None], count)
    seconds = pd.to_timedelta(rng.integers(700 * 86_400, size=count), "s")
    moment, flag = pd.Timestamp("2021-01-01") + seconds, rng.random(count) < 0.5
    score = x + 1.5 * k * top + amount + np.sin(key) + 2 * (plan == ODD) * flag
    score += 2 * (moment.day_of_week > 4) + (moment.hour < 6) + rng.normal(size=count) / 3
    labels = CLASSES.get(task)
    return pd.DataFrame(
        {
            "id": range(count),
            ODD: np.where(rng.random(count) < 0.1, np.nan, x),
            "k": k,
            "top": top,
            "v0": [f"${5000 + 1000 * each:,.2f}" for each in amount],
            "label": [f"shop {each}" for each in key],
            "plan": plan,
            "flag": flag,
            "moment": moment,
            "y": pd.qcut(score, len(labels), labels).astype(str) if labels else score,
        }
    )


@pytest.mark.parametrize("task", ["number", *CLASSES])
def test_the_view_predicts_as_the_model_does_without_the_results_tables(task, tmp_path):
    path, rows = tmp_path / "a.duckdb", clients(task)
    new = rows[5500:].drop(columns="y").reset_index(drop=True)
    new.loc[0, new.columns[1:].drop("flag")] = None
    new.loc[1, [ODD, "k", "top", "label", "plan"]] = [1e308, -np.inf, np.inf, "unseen", "unseen"]
    new.loc[2, "moment"] = pd.Timestamp("1960-02-03 04:05")
    query(path, "create table seen as from a; create table new as from b", a=rows[:5500], b=new)
    query(path, "update new set k = 'nan' where id = 5503")
    new.loc[3, "k"] = np.nan
    model = sqlfs.select(path, "y", table="seen", keep=[*rows.columns[1:-1]]).model
    assert model.slopes and model.lookups
    if task == "number":
        axes = [axis for lookup in model.lookups for axis in lookup.axes]
        assert len(axes) > len(model.lookups) and any(axis.part for axis in axes)
    options = {"predict": True, "on": "new", "carry": "id"}
    applied = sqlfs.apply(path, view="scored", **options)
    sqlfs.apply(path, into="copy", **options)
    sqlfs.apply(path, output=tmp_path / "a.parquet", **options)
    assert applied.warnings == []
    for name in OWN_NAMES[::-1]:
        is_view = name in ("sqlfs_latest", "sqlfs_scorecard")
        query(path, f"drop {'view' if is_view else 'table'} {name}")
    expected = predict(model, new)
    odd = "set TimeZone = 'Asia/Tokyo'; set default_collation = 'nocase'; set integer_division = 1"
    for relation in ("scored", "copy", f"'{tmp_path / 'a.parquet'}'"):
        found = query(path, f"{odd}; from {relation} order by id")
        assert [*found] == applied.columns
        if task == "number":
            np.testing.assert_allclose(found.prediction, expected, atol=1e-9, equal_nan=False)
            continue
        assert found.prediction.tolist() == expected.idxmax(axis=1).tolist()
        shares = found.filter(like="probability_")
        assert [*shares] == [f"probability_{c}" for c in model.classes if task != "many"]
        if task != "many":
            np.testing.assert_allclose(shares, expected, atol=1e-9, equal_nan=False)


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    path = tmp_path_factory.mktemp("predict") / "a.duckdb"
    query(path, "create table seen as select i % 4 as x, x + i % 3 / 9 as y from range(200) t(i)")
    sqlfs.select(path, "y", task="regression")
    return path


@pytest.fixture
def path(template, tmp_path):
    return shutil.copy(template, tmp_path / "a.duckdb")


def store(path, model, was="BIGINT"):
    result = replace(sqlfs.show(path), model=model, sql_types={"x": was})
    with open_store(path, write=True) as opened:
        opened.save(result)


def scored(path, value):
    query(path, f"create table new as select {value} as x")
    applied = sqlfs.apply(path, view="scored", on="new", predict=True)
    return query(path, "from scored").prediction[0], applied.warnings


@pytest.mark.parametrize(
    ("was", "labels", "value", "place"),
    [
        ("BIGINT", ("0", "1"), "1.0::double", 1),
        ("BIGINT", ("0", "1"), "true", 1),
        ("BIGINT", ("0", "1"), "'1.00'", 1),
        ("BIGINT", ("1", "2"), "1.5", 2),
        ("BIGINT", ("1", str(2**60)), f"'{2**60 + 1}'", 2),
        ("DOUBLE", ("0.0", "1.0"), "1", 1),
        ("BOOLEAN", ("false", "true"), "1", 1),
        ("VARCHAR", ("no", "yes"), "true", 1),
        ("VARCHAR", ("other", "007"), "7", 1),
        ("VARCHAR", ("01", "1"), "1", 1),
        ("VARCHAR", ("a", "b"), "1", 2),
        ("BIGINT", ("1", "x"), "'z'", 2),
        ("DATE", ("2020-01-01", "2020-01-02"), "timestamp '2020-01-02'", 1),
    ],
)
def test_a_label_of_another_type_is_recognised_or_warned_of(path, was, labels, value, place):
    lookup = Lookup((Axis("x", None, values=labels),), {(1,): (1.0,), (2,): (2.0,)})
    store(path, Model((), (0.0,), (), (lookup,)), was)
    prediction, warnings = scored(path, value)
    assert prediction == place
    assert ["1 of its 1 values count as other" in each for each in warnings] == [True][: place - 1]


@pytest.mark.parametrize(
    ("was", "part", "value", "expected"),
    [
        ("DOUBLE", None, "'$1,200'", 1200),
        ("DOUBLE", None, "0.1::float", 0.1),
        ("FLOAT", None, "0.1", float(np.float32(0.1))),
        ("BIGINT", None, "true", 1),
        ("DATE", None, "'1970-01-02'", 86_400),
        ("DATE", None, "null::integer", 0),
        ("DATE", "weekday", "'2024-01-03'", 2),
        ("TIMESTAMP", "hour", "date '2024-01-03'", 0),
        ("TIMESTAMP", "hour", "timestamptz '2024-01-03 10:00:00+02'", 8),
        ("TIME", None, "'00:01:00'", 60),
        ("DATE", None, "20240103", None),
        ("DOUBLE", None, "date '2024-01-03'", None),
        ("DOUBLE", None, "[1]", None),
    ],
)
def test_a_number_of_another_type_is_read_alike_or_refused(path, was, part, value, expected):
    store(path, Model((), (0.0,), (Slope("x", part, 0.0, 1e6, 0.0, (1.0,)),), ()), was)
    if expected is None:
        with pytest.raises(sqlfs.DataError, match=f"'x' was {was} in the run.*cannot be read"):
            scored(path, value)
    else:
        assert scored(path, value) == (expected, [])


def test_a_model_may_have_more_terms_than_a_flat_sum_allows(path):
    store(path, Model((), (0.0,), (Slope("x", None, 0.0, 9.0, 1.0, (0.5,)),) * 1200, ()))
    assert scored(path, "3::bigint") == (1200, [])


def test_added_names_give_way_and_say_so(path):
    store(path, Model(("a", "A"), (0.0, 1000.0), (), ()))
    query(path, "alter table seen add column prediction integer default 7")
    applied = sqlfs.apply(path, view="scored", predict=True, carry="prediction")
    assert applied.columns[3:] == ["prediction_", "probability_a", "probability_A_"]
    assert len(applied.warnings) == 2
    assert query(path, "from scored").iloc[0].tolist() == [7, 0, 0, "A", 0, 1]


def test_on_protects_both_tables_and_names_what_is_missing(path):
    query(path, "create table new as select 1 as X; create table other as select 1 as z")
    for name in ("new", "seen"):
        with pytest.raises(sqlfs.OptionError, match="never replaced"):
            sqlfs.apply(path, into=name, on="new", replace=True)
    with pytest.raises(sqlfs.SourceError, match="other has no column 'x'"):
        sqlfs.apply(path, view="v", on="other")
    with pytest.raises(sqlfs.OptionError, match=r"on.*no table or view 'neu'"):
        sqlfs.apply(path, view="v", on="neu")
    assert sqlfs.apply(path, view="v", on="new").columns == ["X"]
    assert sqlfs.apply(path, view="w", on="seen", predict=True).columns == ["x", "y", "prediction"]
    store(path, None)
    with pytest.raises(sqlfs.OptionError, match="no model"):
        sqlfs.apply(path, view="u", predict=True)


def test_a_run_on_a_frame_scores_a_table(path):
    frame = query(path, "from seen")
    result = sqlfs.select(frame, "y", task="regression", results=path)
    sqlfs.apply(path, view="scored", on="seen", predict=True)
    found = query(path, "from scored")
    np.testing.assert_allclose(found.prediction, predict(result.model, found))
    assert (found.prediction - found.y).abs().max() < 0.2
