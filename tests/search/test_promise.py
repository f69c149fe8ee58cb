"""A selection does as well as all columns, within its limits, and its words are true."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import RidgeCV

import sqlfs
import sqlfs.search.study
from tests.search.test_forward_selection import by_name, normal, selected, toss


def on_new_rows(frame, seen, columns):
    x, y = frame[list(columns)], frame.y
    return RidgeCV(np.logspace(-1, 4, 11)).fit(x[:seen], y[:seen]).score(x[seen:], y[seen:])


def predictions(tmp_path, seen, new, **options):
    """The result on some rows, and others with the predictions of its view."""
    path, new = tmp_path / "scoring.duckdb", new.reset_index(drop=True).reset_index()
    path.unlink(missing_ok=True)
    with duckdb.connect(path) as connection:
        connection.from_df(seen).create("seen")
        connection.from_df(new).create("fresh")
    result = sqlfs.select(path, "y", table="seen", **options)
    sqlfs.apply(path, view="scored", on="fresh", predict=True, carry=["index"])
    with duckdb.connect(path) as connection:
        return result, connection.sql("from scored order by index").df()


def test_a_hundred_small_causes_are_kept(rng):
    frame = normal(rng, 8000, 200)
    frame["y"] = frame.iloc[:, :100].sum(axis=1) / 10 + rng.normal(size=8000)
    result, everything = sqlfs.select(frame[:3500], "y"), on_new_rows(frame, 3500, list(frame)[:-1])
    assert on_new_rows(frame, 3500, result.selected) > 0.98 * everything
    assert 90 < len(result.selected) < 120 and result.d2_all == pytest.approx(everything, abs=0.04)


@pytest.mark.parametrize("columns", [300, 1200])
def test_d2_all_is_a_ridges_where_no_column_tells_by_itself_and_the_headline_says_so(rng, columns):
    frame = normal(rng, 3600, columns)
    frame["y"] = frame.sum(axis=1) / columns**0.5 + rng.normal(0, 0.3, 3600)
    result = sqlfs.select(frame[: columns // 2], "y")
    # A repeat learns from four fifths of the rows.
    everything = on_new_rows(frame, 2 * columns // 5, list(frame)[:-1])
    assert result.d2_all == pytest.approx(everything, abs=0.1) and result.d2 < result.d2_all - 0.05
    assert "points short of the best" in sqlfs.summarize(result).headline


def test_causes_of_half_a_percent_each_are_kept_until_99_percent_are_reached(rng):
    frame = normal(rng, 30_000, 8)
    frame["y"] = frame.x0 + 0.08 * frame.iloc[:, 1:5].sum(axis=1) + rng.normal(0, 0.3, 30_000)
    assert [len(selected(frame, retain=share)) for share in (None, 0.97)] == [4, 1]


def test_a_column_that_is_worth_as_much_is_no_substitute(rng):
    frame = normal(rng, 10_000, 4)
    frame["y"] = frame.x0 + 0.4 * (frame.x1 + frame.x2) + rng.normal(size=10_000)
    assert not any(each.substitutes for each in sqlfs.select(frame, "y", max_features=2).columns)


def test_a_preferred_column_must_earn_its_place_and_its_rank(rng, tmp_path):
    runs, frame = tmp_path / "runs.duckdb", normal(rng, 5000, 5) + rng.normal(size=(5000, 1))
    for weak in ("x0", "x1", "x2"):
        y = 0.5 * frame[weak] + 2 * frame.x4 + rng.normal(size=5000)
        result = sqlfs.select(frame.assign(y=y), "y", results=runs, prefer_run="latest")
    columns = by_name(result)
    assert (result.selected, columns["x4"].rank, columns["x1"].frequency) == (["x2", "x4"], 1, 0)


def test_a_large_family_enters_whole(rng):
    hidden = rng.normal(size=(150, 1))
    frame = (2 * normal(rng, 150, 80) + hidden).assign(y=hidden[:, 0] + rng.normal(size=150))
    assert len(selected(frame, family="x*")) == 80


def test_costs_and_a_size_bind_together_in_any_currency(rng):
    frame = normal(rng, 3000, 4).assign(
        y=lambda f: f.sum(axis=1) + f.x0 / 2 + rng.normal(size=3000)
    )
    for unit in (1e-9, 1, 1e9):
        cost = {"x0": 3 * unit, "x1": unit, "x2": unit, "x3": unit}
        assert selected(frame, cost=cost, budget=3 * unit, max_features=1) == ["x0"]
        assert selected(frame, cost=cost, budget=3 * unit) == ["x1", "x2", "x3"]


def test_a_column_that_tells_only_by_being_missing_says_so_and_with_which_others(rng):
    frame, joined = normal(rng, 5000, 4), rng.random(5000) < 0.5
    frame["y"] = toss(rng, frame.x0 + 2 * joined - 1)
    frame[["x1", "x2"]] = frame[["x1", "x2"]].where(pd.Series(joined), axis=0)
    frame["x0"] = frame.x0.where(rng.random(5000) < 0.8)
    reasons = {c.name: c.reason for c in sqlfs.select(frame, "y").columns if c.status == "selected"}
    assert "missing" not in reasons.pop("x0")
    [(name, reason)] = reasons.items()
    [other] = {"x1", "x2"} - {name}
    assert reason.endswith(f"tells only by being missing, as {other!r} is in the same rows")


def test_chance_is_judged_beside_the_kept_columns(rng):
    age = rng.normal(size=3000)
    frame = normal(rng, 3000, 10).add(age, axis=0).assign(age=age, y=age + rng.normal(size=3000))
    columns = sqlfs.rank(frame, "y", keep="age").columns[1:]
    assert sum(each.score > each.chance_score for each in columns) <= 1


def test_near_copies_stay_in_one_fold(rng):
    who = np.repeat(np.arange(300), 6)
    frame = normal(rng, 300, 8).iloc[who].reset_index(drop=True) + 0.02 * normal(rng, 1800, 8)
    frame["y"] = (rng.random(300) < 0.5)[who]
    result = sqlfs.select(frame, "y")
    assert result.selected == [] and "near copies of 300 different" in result.warnings[0]
    assert sqlfs.select(frame, "y", group=False).d2 > 0.1
    assert sqlfs.validate(frame, "y").all.d2 < 0.05


@pytest.mark.parametrize("kind", ["named by a key", "unlike targets", "one dimension"])
def test_rows_that_only_lie_close_are_no_near_copies(rng, kind):
    who = np.repeat(np.arange(300), 6)
    frame = normal(rng, 300, 8).iloc[who].reset_index(drop=True) + 0.02 * normal(rng, 1800, 8)
    level = rng.normal(size=300)[who] + rng.normal(0, 0.2, 1800)
    frame = {
        "named by a key": frame.assign(product=who.astype(str), y=level),
        "unlike targets": frame.assign(y=rng.normal(size=1800)),
        "one dimension": normal(rng, 1800, 1).assign(y=lambda f: f.x0),
    }[kind]
    assert not any("near copies" in each for each in sqlfs.select(frame, "y").warnings)


def test_a_category_that_nearly_explains_a_number_is_no_group_but_one_that_fixes_it_is(rng):
    state, level = rng.integers(0, 50, 3000), rng.normal(size=50)
    frame = normal(rng, 3000, 3).assign(state=state.astype(str))
    assert selected(frame.assign(y=level[state] + rng.normal(0, 0.01, 3000))) == ["state"]
    assert selected(frame.assign(y=level[state])) == []


def test_in_time_a_score_that_is_no_longer_delivered_displaces_nothing(rng):
    frame = normal(rng, 6000, 3).assign(t=range(6000), score=rng.integers(1, 7, 6000) * 1.0)
    frame.loc[3000:, "score"] = np.nan
    frame["y"] = toss(rng, frame.x0 + (frame.score - 3.5).fillna(0))
    result = sqlfs.select(frame, "y", order_by="t")
    assert (result.selected, by_name(result)["score"].reason) == (
        ["x0"],
        "is no longer filled in the later rows",
    )


def test_a_duration_that_bends_is_found_stored_and_scored(rng, tmp_path):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1500, 6000), "D")
    days = rng.integers(0, 30, 6000)
    frame = normal(rng, 6000, 3).assign(start=start, end=start + pd.to_timedelta(days, "D"))
    frame["y"] = abs(days - 14.5) + rng.normal(size=6000)
    result, rows = predictions(tmp_path, frame[:4000], frame[4000:])
    assert result.selected == ["start", "end"] and np.std(rows.y - rows.prediction) < 1.25
    assert sqlfs.show(tmp_path / "scoring.duckdb").model == result.model
    with duckdb.connect(tmp_path / "scoring.duckdb") as connection:
        assert ("end - start",) in connection.sql("select feature from sqlfs_scorecard").fetchall()


def test_held_out_rows_do_not_see_their_own_target_in_a_keys_mean(rng, tmp_path):
    key = rng.integers(0, 1500, 12_000)
    frame = pd.DataFrame({"key": key.astype(str), "y": rng.normal(size=1500)[key]})
    frame["y"] += rng.normal(0, 1.5, 12_000)
    result, rows = predictions(tmp_path, frame[:6000], frame[6000:])
    true = 1 - np.mean(np.square(rows.y - rows.prediction)) / rows.y.var()
    assert result.d2 == pytest.approx(true, abs=0.04) and true > 0.1


def test_the_interval_counts_groups_and_not_rows(rng):
    who = np.repeat(np.arange(60), 50)
    frame = pd.DataFrame({"who": who, "x": rng.normal(size=60)[who] + rng.normal(0, 0.3, 3000)})
    frame["y"] = frame.x + rng.normal(size=60)[who] + rng.normal(0, 0.3, 3000)
    grouped, plain = (sqlfs.select(frame, "y", **o) for o in ({"group": "who"}, {"exclude": "who"}))
    assert grouped.d2_high - grouped.d2_low > 3 * (plain.d2_high - plain.d2_low)


def test_copies_are_one_piece_of_evidence_but_keep_their_weight(rng, tmp_path):
    frame = normal(rng, 2000, 5).assign(y=lambda f: f.x0 + rng.normal(size=2000))
    frame.loc[:399, "y"] += 5
    copied = pd.concat([frame, *[frame[:400]] * 5])
    _, rows = predictions(tmp_path, copied, copied)
    assert rows.prediction.mean() == pytest.approx(copied.y.mean(), abs=0.1)


@pytest.mark.parametrize("is_class", [False, True])
def test_in_time_the_view_predicts_at_the_latest_level(rng, tmp_path, is_class):
    frame = normal(rng, 8000, 2).assign(t=range(8000))
    level = frame.x0 + 2 * (frame.t >= 5000) - 1
    frame["y"] = toss(rng, level) if is_class else level + rng.normal(size=8000)
    _, rows = predictions(tmp_path, frame[:7000], frame[7000:], order_by="t")
    predicted = rows.probability_true if is_class else rows.prediction
    assert predicted.mean() == pytest.approx(rows.y.mean(), abs=0.05 if is_class else 0.12)


@pytest.mark.parametrize("job", [sqlfs.select, sqlfs.rank])
def test_ctrl_c_during_the_repeats_still_gives_an_answer(monkeypatch, rng, job):
    assess, calls = sqlfs.search.study.assess, []

    def interrupted(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            raise KeyboardInterrupt
        return assess(*arguments)

    monkeypatch.setattr(sqlfs.search.study, "assess", interrupted)
    result = job(normal(rng, 500, 3).assign(y=lambda f: f.x1 + rng.normal(size=500)), "y")
    assert (result.stopped, result.selected) == ("interrupted", ["x1"])


@pytest.mark.parametrize("price", [1 / 3, 1 / 7, 0.1, 1e9 / 3])
def test_a_budget_of_exactly_two_prices_buys_two(rng, price):
    frame = normal(rng, 800, 3).assign(y=lambda f: f @ [3, 2, 1] + rng.normal(size=800))
    options = {"cost": dict.fromkeys(["x0", "x1", "x2"], price), "budget": 2 * price}
    assert (
        selected(frame, **options) == selected(frame, keep=["x0", "x1"], **options) == ["x0", "x1"]
    )


def test_the_best_single_column_stays_first_if_a_pair_displaces_it_for_one_size(rng):
    frame = normal(rng, 6000, 3)
    frame["both"] = frame.x0 + frame.x1 + 0.9 * frame.x2
    frame["y"] = frame.x0 + frame.x1 + 0.3 * frame.x2 + rng.normal(0, 0.3, 6000)
    result = sqlfs.select(frame.drop(columns="x2"), "y")
    assert list(result.subsets["columns"][1:3]) == [["both"], ["x0", "x1"]]
    assert by_name(result)["both"].rank == 1


def test_a_cap_that_shuts_a_family_out_is_named(rng):
    frame = normal(rng, 2000, 4).set_axis(["a", "lag_1", "lag_2", "lag_3"], axis=1)
    frame["y"] = 2 * frame.a + frame.lag_1 + rng.normal(size=2000)
    result = sqlfs.select(frame, "y", family="lag_*", max_features=2)
    assert result.selected == ["a"]
    assert any("max_features=2 allows too few" in each for each in result.warnings)
