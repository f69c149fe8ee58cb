import math
import shutil
from dataclasses import replace

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.api.session import open_store
from sqlfs.results.model import Axis, Lookup, Model, Slope
from sqlfs.results.schema import OWN_NAMES, VIEWS
from tests.reference import predict

ODD = 'o\'c "$x"; --'
KEY = "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"
ZONED = "TIMESTAMP WITH TIME ZONE"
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
        is_view = name in VIEWS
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


def store(path, model, was="BIGINT", **changes):
    result = replace(sqlfs.show(path), bin_effects=(), model=model, sql_types={"x": was}, **changes)
    with open_store(path, write=True) as opened:
        opened.save(result)


def scored(path, value):
    query(path, f"create table new as select {value} as x")
    applied = sqlfs.apply(path, view="scored", on="new", predict=True)
    found = query(path, "set TimeZone = 'Asia/Tokyo'; from scored")
    return found.prediction[0], applied.warnings


def by_label(*labels):
    """Predicts 1 for the second label, and 2 for other values."""
    lookup = Lookup((Axis("x", None, values=labels),), {(1,): (1.0,), (2,): (2.0,)})
    return Model((), (0.0,), (), (lookup,))


def identity(part=None):
    return Model((), (0.0,), (Slope("x", part, -1e9, 1e9, 0.0, (1.0,)),), ())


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
        ("DATE", ("2020-01-01", "2020-01-02"), "timestamp '2020-01-02 09:00:00'", 1),
        ("VARCHAR", ("a", "2020-01-02 09:00:00"), "date '2020-01-02'", 2),
        (ZONED, ("a", "2020-01-02 08:00:00+00"), "'2020-01-02T10:00:00+02:00'", 1),
        (ZONED, ("a", "2020-01-02 08:00:00+00"), "'2020-01-02T08:00:00+02:00'", 2),
        ("TIMESTAMP", ("a", "2020-01-02 08:00:00"), "timestamptz '2020-01-02 10:00:00+02'", 1),
        ("UUID", ("a", KEY), f"'{KEY.upper()}'", 1),
        ("UUID", ("a", KEY), f"'{KEY.replace('a', 'b')}'", 2),
        ("VARCHAR", ("a", KEY.replace("-", "")), f"uuid '{KEY}'", 1),
        ("INTERVAL", ("a", "2 years 10 days"), "'730 days'", 1),
        ("INTERVAL", ("a", "00:00:05"), "5", 2),
    ],
)
def test_a_label_of_another_type_is_recognised_or_warned_of(path, was, labels, value, place):
    store(path, by_label(*labels), was)
    prediction, warnings = scored(path, value)
    assert prediction == place
    assert ["1 of its 1 values count as other" in each for each in warnings] == [True][: place - 1]


@pytest.mark.parametrize(
    ("was", "label", "value", "place"),
    [
        (ZONED, "2020-01-02 03:00:00-05", "timestamptz '2020-01-02 08:00:00+00'", 1),
        (ZONED, "2020-01-02 03:00:00-05", "timestamptz '2020-01-02 03:00:00+00'", 2),
        ("INTERVAL", "2 years 10 days", "interval 730 day", 1),
        ("DOUBLE", "0.0", "1e-20", 2),
        # As Spark names types and spells values.
        ("STRING", "F", "'F'", 1),
        ("STRING", "F", "'no'", 2),
        ("STRING COLLATE UTF8_LCASE", "1", "'01'", 2),
        ("CHAR(1)", "F", "'0'", 2),
        ("INT", "1", "2", 2),
        ("DOUBLE", "1.0E10", "1e10", 1),
        ("FLOAT", "0.10000000149011612", "0.1::float", 1),
    ],
)
def test_a_label_of_the_same_type_matches_by_its_value(path, was, label, value, place):
    store(path, by_label("a", label), was)
    assert scored(path, value) == (place, [])


def test_a_nominal_timestamp_has_one_label_in_every_time_zone(tmp_path):
    path = tmp_path / "a.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute(
            "set TimeZone = 'America/Lima'; create table seen as select "
            "to_timestamp(i % 3 * 3600) as x, i % 3 % 2 + i % 7 / 99 as y from range(300) t(i)"
        )
        result = sqlfs.select(connection, "y", nominal="x", task="regression", save=True)
    assert {*result.effects["bin"]} == {f"1970-01-01 0{hour}:00:00+00" for hour in range(3)}
    assert scored(path, "to_timestamp(3600)") == (pytest.approx(1, abs=0.1), [])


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
        ("DATE", None, "timestamp '1970-01-02 09:00:00'", 86_400),
        ("DATE", None, "timestamptz '1970-01-02 23:00:00+00'", 86_400),
        ("DATE", None, "'1970-01-02 09:00:00'", 86_400),
        ("TIMESTAMP", "weekday", "date '2024-01-03'", 2),
        (ZONED, "hour", "'2024-01-03T10:00:00+02:00'", 8),
        (ZONED, "hour", "'2024-01-03 10:00:00.5 -0530'", 15),
        (ZONED, "hour", "'2024-01-03 10:00:00 Europe/Oslo'", 9),
        (ZONED, "hour", "'2024-01-03T10:00:00Z'", 10),
        (ZONED, "hour", "'2024-01-03 10:00:00'", 10),
        ("TIME", None, "timestamptz '2024-01-03 02:01:00+02'", 60),
        ("INTERVAL", None, "'00:01:00'", 60),
        ("INTERVAL", None, "5", None),
        ("INTERVAL", None, "'1.5'", None),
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


@pytest.mark.parametrize("value", ["date '2024-01-03'", "'2024-01-03'"])
def test_a_model_that_uses_the_hour_warns_of_dates(path, value):
    store(path, identity("hour"), "TIMESTAMP")
    prediction, [warning] = scored(path, value)
    assert prediction == 0
    assert "1 of its 1 values count as midnight, though the model uses the hour" in warning


def test_the_parts_of_a_text_timestamp_are_in_utc(path):
    column = replace(sqlfs.show(path).columns[0], parts=["hour"])
    store(path, None, ZONED, columns=(column,))
    query(path, "create table new as select '2024-01-03T10:00:00+02:00' as x")
    sqlfs.apply(path, view="v", on="new", parts=True)
    assert query(path, "from v").x_hour[0] == 8


def test_a_timedelta_keeps_its_days_in_the_run_and_in_scoring(path):
    days = np.tile([-400, 10, 730], 100)
    frame = pd.DataFrame({"x": pd.to_timedelta(days, "D"), "y": days + np.arange(300) % 7 / 9})
    result = sqlfs.select(frame, "y", task="regression", results=path)
    assert result.effects["high"].tolist() == [-400 * 86_400, 10 * 86_400, 730 * 86_400]
    assert scored(path, "interval 730 day") == (pytest.approx(730, abs=1), [])


@pytest.mark.parametrize(
    ("version", "was", "days"),
    [("0.4.0", "INTERVAL", 730), ("0.3.0", "INTERVAL", 740.5), ("0.3.0", "INTERVAL DAY", 730)],
)
def test_an_interval_is_scored_on_the_scale_of_its_run(path, version, was, days):
    store(path, identity(), was, version=version)
    assert scored(path, "interval '2 years 10 days'") == (days * 86_400, [])


def test_a_model_may_have_more_terms_than_a_flat_sum_allows(path):
    store(path, Model((), (0.0,), (Slope("x", None, 0.0, 9.0, 1.0, (0.5,)),) * 1200, ()))
    assert scored(path, "3::bigint") == (1200, [])


def scored_rows(path, **columns):
    query(path, "create or replace table new as from frame", frame=pd.DataFrame(columns))
    sqlfs.apply(path, view="scored", on="new", predict=True, replace=True)
    return query(path, "from scored")


@pytest.mark.parametrize(
    ("link", "low", "high", "expected"),
    [
        ("identity", 0.0, None, [0, 0, 1, 3]),
        ("identity", None, 0.0, [-2, 0, 0, 0]),
        ("log", None, 10.0, [math.exp(-2), 1, math.e, 10]),
        ("logit", 0.2, 0.9, [0.2, 0.5, math.e / (1 + math.e), 0.9]),
    ],
)
def test_the_link_and_then_the_bounds_make_the_prediction(path, link, low, high, expected):
    model = replace(identity(), link=link, low=low, high=high)
    store(path, model)
    found = scored_rows(path, x=[-2, 0, 1, 3])
    assert [*found.prediction] == pytest.approx(expected) == [*predict(model, found)]


@pytest.mark.parametrize(("link", "top"), [("log", math.exp(600)), ("logit", 1)])
def test_a_link_does_not_overflow(path, link, top):
    store(path, replace(identity(), link=link))
    assert [*scored_rows(path, x=[-(10**6), 10**6]).prediction] == pytest.approx([0, top])


@pytest.mark.parametrize("name", ["exposure", ODD])
def test_a_count_is_its_rate_times_the_rows_exposure(path, name):
    options = {"exposure": name}
    store(path, replace(identity(), link="log", high=2.0), task="counts", options=options)
    found = scored_rows(path, y=3, x=[0, 1, 0, 0, 0], **{name: [0.5, 3, 0, None, -1]})
    assert [*found] == ["x", name, "y", "rate", "prediction"]
    assert [*found.rate] == [1, 2, 1, 1, 1]
    np.testing.assert_array_equal(found.prediction, [0.5, 6, 0, np.nan, np.nan])
    assert scored_rows(path, x=[0], **{name.upper(): ["1,200.5"]}).prediction[0] == 1200.5
    assert scored_rows(path, x=[1]).to_dict("list") == {"x": [1], "rate": [2]}


def test_counts_without_an_exposure_have_one_of_1(path):
    store(path, replace(identity(), link="log", high=2.0), task="counts")
    assert scored_rows(path, x=[1]).to_dict("list") == {"x": [1], "rate": [2], "prediction": [2]}


def test_survival_gives_the_relative_hazard_and_passes_the_event_on(path):
    store(path, replace(identity(), link="log"), task="survival", options={"event": "died"})
    found = scored_rows(path, x=[1], y=[9], died=[True]).iloc[0].to_dict()
    assert found == {"x": 1, "died": True, "y": 9, "prediction": pytest.approx(math.e)}
    assert [*scored_rows(path, x=[1])] == ["x", "prediction"]


def test_class_weights_change_the_class_but_not_the_probabilities(path):
    slope = Slope("x", None, -9.0, 9.0, 0.0, (0.0, 1.0))
    store(path, Model(("a", "b"), (0.0, 0.0), (slope,), (), class_weights=(1.0, 5.0)))
    found = scored_rows(path, x=[-2, -1, 0])
    assert [*found.prediction] == ["a", "b", "b"]
    assert [*found.probability_b] == pytest.approx([1 / (1 + math.exp(x)) for x in (2, 1, 0)])


def test_classes_may_share_a_few_scores(path):
    slope = Slope("x", None, -9.0, 9.0, 0.0, (0.0, 1.0))
    loadings = ((0.0, 0.0), (-1.0, 1.0), (-4.0, 2.0))
    model = Model(("a", "b", "c"), (1.0, 0.0), (slope,), (), loadings=loadings)
    store(path, model)
    found = scored_rows(path, x=[0, 2, 4])
    assert [*found.prediction] == ["a", "b", "c"]
    assert found.probability_b[1] == pytest.approx(math.e / (2 + math.e))
    np.testing.assert_allclose(found.filter(like="probability_"), predict(model, found))


def test_the_slopes_of_a_bulk_and_its_tail_add_up(path):
    slopes = Slope("x", None, 0.0, 10.0, 4.0, (2.0,)), Slope("x", None, 10.0, 90.0, 10.0, (0.5,))
    store(path, Model((), (0.0,), slopes, ()), "DOUBLE")
    assert [*scored_rows(path, x=[None, 5, 20, 1000]).prediction] == [0, 2, 17, 52]


def test_a_lookup_may_bin_a_difference(path):
    axis = Axis("x", None, cuts=(0.0,), minus="y", factor=2.0)
    model = Model((), (0.0,), (), (Lookup((axis,), {(0,): (7.0,), (1,): (8.0,), (2,): (9.0,)}),))
    store(path, model)
    found = scored_rows(path, x=[5, 5, 5], y=[None, 3, 2])
    assert [*found.prediction] == [7, 8, 9] == [*predict(model, found)]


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
