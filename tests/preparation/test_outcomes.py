"""Counts over an exposure and times to an event, as far as they are read and checked."""

import re

import duckdb
import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.api.session import open_session
from sqlfs.options import SelectOptions
from sqlfs.preparation.sample import draw_sample

COUNTS, SURVIVAL = {"exposure": "years"}, {"event": "died"}


@pytest.fixture
def frame():
    return pd.DataFrame(
        {
            "x": [1, 2, 3, 4, 5, 6],
            "y": [0, 0, 0, 0, 1.5, 4],
            "years": [1, 2, 0.5, 1, 3, 2],
            "died": [0, 1, 0, 0, 1, 0],
        }
    )


def sampled(source, size=None, **options):
    with open_session(source, SelectOptions("y", **options)) as session:
        dataset = session.prepare()
        sample = draw_sample(dataset, 0, size)
        return dataset.rows, sample, session.warnings(dataset) + sample.warnings


def by_x(sample):
    return list(sample.companion[np.argsort(sample.values[0])])


@pytest.mark.parametrize(
    ("options", "task", "companion"),
    [
        (COUNTS, "counts", [1, 2, 0.5, 1, 3, 2]),
        ({"task": "counts"}, "counts", [1] * 6),
        (SURVIVAL | {"task": "survival"}, "survival", [0, 1, 0, 0, 1, 0]),
    ],
)
def test_the_second_column_is_read_though_a_pattern_excludes_it(frame, options, task, companion):
    rows, sample, _ = sampled(frame, exclude_like=["years", "died"], **options)
    assert (rows.task, rows.class_counts, by_x(sample)) == (task, (4, 2), companion)


@pytest.mark.parametrize(
    "labels",
    [
        (False, True),
        (0.0, 1.0),
        ("0", "1"),
        ("No", "Yes"),
        ("alive", "DEAD "),
        ("censored", "event"),
    ],
)
def test_plain_labels_mark_the_events(frame, labels):
    _, sample, warnings = sampled(
        frame[["x", "y"]].assign(e=np.take(labels, frame.died)), event="e"
    )
    assert (by_x(sample), warnings) == (list(frame.died), [])


@pytest.mark.parametrize("died", [[0, 1, 0, None, 1, 0], ["no", "yes", "no", "?", "yes", "no"]])
def test_rows_without_an_event_are_left_out(frame, died):
    rows, _, warnings = sampled(frame.assign(died=died, y=[None, 1, 2, 3, 4, 5]), **SURVIVAL)
    assert rows.class_counts == (2, 2)
    assert warnings == ["2 row(s) without a target were left out: 'y' or 'died' is missing."]


def test_only_rows_with_a_count_need_an_exposure(frame):
    frame.loc[0, ["y", "years"]] = None
    assert sampled(frame, **COUNTS)[0].class_counts == (3, 2)


def test_a_time_may_be_an_interval_and_no_row_need_be_censored(frame):
    rows, sample, _ = sampled(frame.assign(y=pd.to_timedelta(frame.x, "D"), died=1), **SURVIVAL)
    assert (rows.class_counts, sorted(sample.target / 86_400)) == ((6,), list(frame.x))


@pytest.mark.parametrize("name", ["censored", "isCensored", "CNSR", "cens", "alive", "Survived"])
@pytest.mark.parametrize("labels", [(False, True), (0, 1), ("no", "yes")])
def test_an_event_column_that_is_named_as_its_opposite_is_refused(frame, name, labels):
    censored = frame[["x", "y"]].assign(**{name: np.take(labels, 1 - frame.died)})
    with duckdb.connect() as connection:
        connection.from_df(censored).create("t")
        with pytest.raises(
            sqlfs.DataError, match=f"'{name}' may mark the censored rows"
        ) as refusal:
            sampled(connection, event=name)
        advice = re.search("not .*? as event", str(refusal.value).split("in query")[1])[0]
        sample = sampled(connection, query=f"select x, y, {advice} from t", event="event")[1]
    assert by_x(sample) == list(frame.died)


@pytest.mark.parametrize(
    ("name", "labels"),
    [("alive", ("alive", "dead")), ("uncensored", (0, 1)), ("licensed", (0, 1))],
)
def test_a_name_is_no_doubt_if_the_labels_are_clear_or_it_only_looks_so(frame, name, labels):
    marked = frame[["x", "y"]].assign(**{name: np.take(labels, frame.died)})
    _, sample, warnings = sampled(marked, event=name)
    assert (by_x(sample), warnings) == (list(frame.died), [])


def lives(rng, rows):
    x, end = rng.normal(size=rows), rng.exponential(size=rows)
    life = rng.exponential(np.exp(-x))
    return pd.DataFrame({"x": x, "y": np.minimum(life, end), "died": life <= end})


@pytest.mark.parametrize("rows", [300, 12_000])
def test_the_event_under_other_labels_is_no_feature(rng, rows):
    table = lives(rng, rows).sort_values("died", ignore_index=True)
    copies = {
        "status": np.where(table.died, "dead", "alive"),
        "code": np.where(table.died, 2, rng.integers(0, 2, rows)),
        "lives": (1.0 - table.died).where(rng.random(rows) < 0.8),
    }
    result = sqlfs.select(table.assign(**copies), "y", event="died")
    repeats = [each.name for each in result.columns if each.reason.startswith("repeats the event")]
    assert (result.selected, repeats) == (["x"], [*copies])
    assert result.d2 == pytest.approx(sqlfs.select(table, "y", event="died").d2, abs=0.02)


def test_a_kept_or_near_copy_of_the_event_is_named_and_a_strong_cause_is_not(rng):
    table = lives(rng, 1000)
    table = table.assign(
        kept=table.died,
        near=table.died ^ (table.index < 3),
        dose=2 * table.died + rng.integers(0, 2, 1000),
        fatal=table.died & (table.x > 0),
    )
    result = sqlfs.select(table, "y", event="died", keep="kept")
    leaks = [each.split("'")[1] for each in result.warnings if "gives the event away" in each]
    assert leaks == ["kept", "near", "dose"]
    assert [each.name for each in result.columns if each.status == "skipped"] == ["died"]


def test_a_match_with_the_event_in_a_few_rows_is_chance(frame):
    with open_session(frame.assign(sex=frame.died), SelectOptions("y", **SURVIVAL)) as session:
        assert "sex" in [each.name for each in session.prepare().usable]


DATES = pd.date_range("2020-01-01", periods=6)


@pytest.mark.parametrize(
    ("options", "column", "values", "message"),
    [
        (COUNTS, "y", [0, 0, -2, 1, 1, 1], "goes down to -2, but a count must be .* not negative"),
        (COUNTS, "y", [0, 0, np.inf, 1, 1, 1], "'y' holds infinities"),
        (COUNTS, "y", 0, "'y' is never above 0"),
        (COUNTS, "y", np.nan, "'y' is always missing"),
        ({"task": "counts"}, "y", 2, "'y' is 2 in every row"),
        (COUNTS, "years", [1, 0, -1, 1, 1, 1], "'years' is 0 or below in 2 rows"),
        (COUNTS, "years", [1, None, 1, 1, 1, 1], "'years' is missing or no number in 1 row"),
        (COUNTS, "years", [1, np.inf, 1, 1, 1, 1], "'years' holds infinities"),
        (COUNTS, "years", DATES, "'years' holds dates"),
        (SURVIVAL, "y", [3, -1, 2, 1, 1, 1], "goes down to -1, but a time must be"),
        (SURVIVAL, "y", DATES, "'y' holds dates.* Subtract"),
        (SURVIVAL, "died", [0, 1, 2] * 2, r"more than two values \(0, 1, 2\)"),
        (SURVIVAL, "died", [1, 2] * 3, 'holds 1, 2, which does not say.*"died = 2"'),
        (SURVIVAL, "died", ["left", "stayed"] * 3, "holds 'left', 'stayed', which does not say"),
        (SURVIVAL, "died", 0, "'died' marks no event"),
        (SURVIVAL, "died", np.nan, "'died' marks no event"),
    ],
)
def test_impossible_values_are_refused(frame, options, column, values, message):
    with pytest.raises(sqlfs.DataError, match=message):
        sqlfs.select(frame.assign(**{column: values}), "y", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"task": "survival"}, "marks the events with event"),
        (COUNTS | SURVIVAL, "exposure contradicts event"),
        (COUNTS | {"task": "regression"}, "exposure contradicts task='regression'"),
        (SURVIVAL | {"task": "counts"}, "event contradicts task='counts'"),
        (SURVIVAL | {"nominal": "y"}, "event contradicts nominal='y'"),
        ({"exposure": "y"}, "target and exposure both name 'y'"),
    ],
)
def test_contradictions_are_refused(frame, options, message):
    with pytest.raises(sqlfs.OptionError, match=message):
        sqlfs.select(frame, "y", **options)


@pytest.mark.parametrize("outcome", [COUNTS, SURVIVAL, {"task": "counts"}])
@pytest.mark.parametrize(
    ("job", "options", "name"),
    [
        (sqlfs.select, {"method": "lanzi"}, "method='lanzi'"),
        (sqlfs.select, {"method": "exact"}, "method='exact'"),
        (sqlfs.select, {"screen": False}, "screen=False"),
        (sqlfs.select, {"tolerance": 0}, "tolerance"),
        (sqlfs.select, {"discretize": "mdl"}, "discretize"),
        (sqlfs.select, {"class_weight": "balanced"}, "class_weight"),
        (sqlfs.select, {"target_bins": 3}, "target_bins"),
        (sqlfs.rank, {"method": "merit"}, "method='merit'"),
        (sqlfs.rank, {"raw": True}, "raw, which asks for merit"),
        (sqlfs.score, {"features": ["x"]}, "score counts the inconsistency rate"),
    ],
)
def test_what_needs_classes_refuses_by_name(frame, outcome, job, options, name):
    with pytest.raises(sqlfs.OptionError, match=name):
        job(frame, "y", **outcome, **options)


@pytest.mark.parametrize("options", [COUNTS, SURVIVAL])
def test_rare_events_are_all_drawn_and_weighed_back(rng, options):
    died = np.arange(20_000) < 100
    y = rng.uniform(1, 9, 20_000) * (died if options is COUNTS else 1)
    frame = pd.DataFrame({"x": rng.normal(size=20_000), "y": y, "years": 2, "died": died})
    _, sample, _ = sampled(frame, 1000, **options)
    happened = sample.target * sample.companion > 0
    assert (happened.sum(), sample.weights[happened].sum()) == (100, 100)
    assert sample.weights.sum() == pytest.approx(20_000, rel=0.1)


def test_the_end_of_a_study_is_no_code_and_a_cohort_that_shares_it_is_no_group(rng):
    cohort, died = rng.integers(0, 60, 6000), rng.random(6000) < 0.01
    frame = pd.DataFrame({"cohort": [f"c{n}" for n in cohort], "died": died})
    frame["x"] = rng.normal(size=6000)
    for ends in (3650, 1000 + cohort):
        frame["y"] = np.where(died, rng.uniform(1, 300, 6000), ends)
        _, sample, warnings = sampled(frame, **SURVIVAL)
        assert (sample.group, warnings) == (None, [])


def test_a_patient_on_several_rows_is_a_group(rng):
    patients = pd.DataFrame({"y": rng.uniform(1, 9, 200), "died": rng.random(200) < 0.5})
    frame = patients.assign(patient=[f"p{n}" for n in range(200)]).loc[np.arange(800) // 4]
    assert sampled(frame.assign(x=rng.normal(size=800)), **SURVIVAL)[1].group.name == "patient"


def test_a_column_that_is_filled_only_after_an_event_is_a_leak(rng):
    died = rng.random(400) < 0.3
    frame = pd.DataFrame({"y": rng.exponential(size=400), "died": died})
    frame["cause"] = np.where(died, rng.choice(["heart", "lung"], 400), None)
    frame["lab"] = np.where(rng.random(400) < 0.3, rng.normal(size=400), np.nan)
    [leak] = [each for each in sqlfs.select(frame, "y", **SURVIVAL).warnings if "leak" in each]
    assert leak.startswith("'cause' gives the event away by being missing")


@pytest.mark.parametrize("options", [COUNTS, SURVIVAL])
def test_no_inconsistency_is_counted_or_advised(frame, options):
    result = sqlfs.select(frame, "y", **options)
    assert (result.inconsistent_rows, result.inconsistency_rate, result.baseline_rate) == (
        None,
    ) * 3
    assert {each.inconsistency_rate for each in result.best_subsets} == {None}
    assert "screen" not in " ".join(result.warnings)
