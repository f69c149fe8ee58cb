"""The default method on made-up tables whose causes are known."""

import re

import numpy as np
import pandas as pd
import pytest

import sqlfs
from sqlfs.preparation.sample import sample


def normal(rng, rows, columns):
    return pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")


def toss(rng, log_odds):
    return rng.logistic(size=len(log_odds)) < np.asarray(log_odds)


def selected(frame, **options):
    return sqlfs.select(frame, "y", **options).selected


def by_name(result):
    return {column.name: column for column in result.columns}


def test_columns_enter_by_strength_and_their_gains_add_up_to_the_true_d2(rng):
    frame = normal(rng, 6000, 5).assign(y=lambda f: f.x3 + 2 * f.x1 + rng.normal(size=6000))
    result = sqlfs.select(frame, "y")
    first, second = by_name(result)["x1"], by_name(result)["x3"]
    assert (result.task, result.selected, first.rank, second.rank) == (
        "regression",
        ["x1", "x3"],
        1,
        2,
    )
    assert (first.gain, second.gain, second.gain_alone) == pytest.approx(
        (4 / 6, 1 / 6, 1 / 6), abs=0.03
    )
    assert list(result.subsets.d2[:3]) == pytest.approx([0, first.gain, result.d2])


def test_d2_of_classes_is_the_share_of_the_log_loss_removed(rng):
    frame = normal(rng, 8000, 3).assign(flag=rng.random(8000) < 0.5)
    frame["y"] = frame.flag ^ (rng.random(8000) < 0.11)
    assert sqlfs.select(frame, "y").d2 == pytest.approx(0.5, abs=0.03)


def test_d2_is_held_out_so_a_key_cannot_memorise_its_way_to_it(rng):
    key = rng.integers(0, 500, 2000)
    frame = pd.DataFrame({"key": key.astype(str), "y": rng.random(2000) < 0.5})
    result = sqlfs.select(frame, "y", keep="key")
    assert result.d2 < 0.01
    assert result.inconsistency_rate < 0.35


def test_a_parent_beats_the_key_below_it(rng):
    chain = rng.integers(0, 8, 8000)
    frame = pd.DataFrame({"chain": chain.astype(str), "x": rng.normal(size=8000)})
    frame["shop"] = frame.chain + "/" + rng.integers(0, 150, 8000).astype(str)
    assert selected(frame.assign(y=toss(rng, chain / 3 - 1 + frame.x))) == ["chain", "x"]


@pytest.mark.parametrize("seed", [1, 3])
def test_a_key_does_not_slip_in_beside_its_parent_in_one_round(seed):
    rng = np.random.default_rng(seed)
    chain = rng.integers(0, 12, 30_000)
    frame = normal(rng, 30_000, 3).assign(chain=chain.astype(str))
    frame["shop"] = frame.chain + "/" + rng.integers(0, 300, 30_000).astype(str)
    frame["y"] = toss(rng, chain / 3.5 - 1.5 + 1.2 * (frame.x0 + frame.x1 + frame.x2))
    assert selected(frame) == ["x0", "x1", "x2", "chain"]


def test_a_proxy_that_enters_first_leaves_once_its_causes_are_in(rng):
    frame = normal(rng, 8000, 5)
    total = frame.x0 + frame.x1 + frame.x2
    frame = frame.assign(proxy=total + 1.5 * rng.normal(size=8000), y=toss(rng, total))
    result = sqlfs.select(frame, "y")
    assert result.selected == ["x0", "x1", "x2"]
    assert by_name(result)["proxy"].gain_alone > by_name(result)["x0"].gain_alone
    assert re.search("alone, but adds (under 0.1%|no more than)", by_name(result)["proxy"].reason)


@pytest.mark.parametrize("kind", [float, bool, str])
def test_a_faint_pair_is_found_among_hundreds_of_columns(rng, kind):
    values = normal(rng, 3000, 400)
    y = (values.x7 * values.x333 > 0) ^ (rng.random(3000) < 0.4)
    frame = values if kind is float else (values > 0).astype(kind)
    assert selected(frame.assign(y=y)) == ["x7", "x333"]


def test_a_dropped_twin_is_a_substitute(rng):
    frame = normal(rng, 3000, 3).assign(
        inches=lambda f: f.x0 / 2.54, y=lambda f: toss(rng, 2 * f.x0)
    )
    result = sqlfs.select(frame, "y")
    [name] = result.selected
    assert {name, *by_name(result)[name].substitutes} == {"x0", "inches"}


def test_a_short_wide_table_keeps_some_of_the_many_columns_that_tell(rng):
    def table(rows):
        hidden = rng.normal(size=(rows, 1))
        return (0.4 * normal(rng, rows, 40) + hidden).assign(y=toss(rng, 1.5 * hidden[:, 0]))

    # Each is a noisy reading of one cause, and their noise averages out.
    assert len(selected(table(200))) >= 3
    assert len(selected(table(6000))) <= 8


@pytest.mark.parametrize(
    "target",
    [
        lambda x, rng: np.exp(1.5 * x + rng.normal(size=len(x))),
        lambda x, rng: x + rng.standard_cauchy(len(x)),
        lambda x, rng: toss(rng, 2 * x - 5) * rng.lognormal(5, 1, len(x)),
        lambda x, rng: np.where(
            rng.random(len(x)) < 0.01, 999_999_999, x + rng.normal(size=len(x))
        ),
    ],
    ids=["skewed", "cauchy", "mostly zero", "special code"],
)
def test_a_wild_numeric_target_finds_its_cause_and_no_noise(rng, target):
    frame = normal(rng, 5000, 8)
    assert selected(frame.assign(y=target(frame.x2, rng))) == ["x2"]


def test_a_class_of_one_row_admits_no_noise(rng):
    frame = normal(rng, 300, 20).assign(y=lambda f: np.where(toss(rng, 3 * f.x0), "a", "b"))
    frame.loc[frame.x5.idxmax(), "y"] = "c"
    assert selected(frame) == ["x0"]


def test_one_of_two_equal_flags_stays_for_the_thirty_rows_that_it_settles(rng):
    frame = normal(rng, 1_500_000, 2).assign(flag=lambda f: f.index < 30, twin=lambda f: f.flag)
    assert selected(frame.assign(y=toss(rng, frame.x0) | frame.flag)) == ["x0", "flag"]


def test_copies_are_no_evidence_but_natural_repeats_are(rng):
    once = normal(rng, 300, 6).assign(y=rng.random(300) < 0.5)
    result = sqlfs.select(pd.concat([once] * 12), "y")
    assert result.selected == []
    assert "92% of the rows are copies" in result.warnings[0]
    flags = (normal(rng, 4000, 2) > 0).assign(y=lambda f: toss(rng, 0.5 * f.x1))
    result = sqlfs.select(flags, "y")
    assert (result.selected, result.warnings) == (["x1"], [])


@pytest.mark.parametrize("group", ["patient", None])
def test_a_group_is_one_piece_of_evidence_whether_given_or_detected(rng, group):
    patients = normal(rng, 150, 6).assign(y=lambda f: toss(rng, 3 * f.x4))
    visits = patients.loc[np.repeat(patients.index, 20)].reset_index(names="patient")
    visits.iloc[:, 1:7] += rng.normal(0, 0.005, (3000, 6))
    result = sqlfs.select(visits, "y", group=group)
    assert result.selected == ["x4"]
    assert any("'patient' repeats" in warning for warning in result.warnings) == (group is None)
    unnamed = visits.drop(columns="patient")
    assert selected(unnamed) == ["x4"] and len(selected(unnamed, group=False)) > 1


@pytest.mark.parametrize("numeric", [False, True])
def test_a_count_equals_so_many_rows(rng, numeric):
    frame = pd.DataFrame(rng.integers(0, 3, (5000, 4))).add_prefix("x")
    frame["y"] = toss(rng, frame.x0 - 0.3 * frame.x2) + 0.5 * numeric * frame.x2
    task = "regression" if numeric else "auto"
    counted = sqlfs.select(frame.value_counts().reset_index(name="n"), "y", count="n", task=task)
    whole = sqlfs.select(frame, "y", task=task)
    assert (counted.selected, counted.rows, counted.d2) == (whole.selected, 5000, whole.d2)
    assert counted.inconsistency_rate == pytest.approx(whole.inconsistency_rate)
    assert counted.bin_effects == whole.bin_effects


def test_weights_decide_which_rows_matter_but_their_scale_does_not(rng):
    frame = normal(rng, 3000, 4).assign(w=np.tile([1, 1e-4], 1500))
    frame["y"] = toss(rng, 2 * np.where(frame.w == 1, frame.x0, frame.x1))
    small, large = (sqlfs.select(frame.assign(w=k * frame.w), "y", weight="w") for k in (1, 2**30))
    assert small.selected == large.selected == ["x0"]
    assert small.d2 == pytest.approx(large.d2)


@pytest.mark.parametrize(
    ("option", "values"),
    [
        ("count", [1, 1.5]),
        ("count", [1, -1]),
        ("weight", [1, None]),
        ("weight", [0, 0]),
        ("weight", [1, np.inf]),
    ],
)
def test_a_bad_count_or_weight_is_refused(option, values):
    frame = pd.DataFrame({"x": [0, 1], "w": values, "y": ["a", "b"]})
    with pytest.raises(sqlfs.DataError, match=f"{option}: 'w' must hold"):
        sqlfs.select(frame, "y", **{option: "w"})


@pytest.mark.parametrize(
    ("part", "effect", "label"),
    [
        ("hour", lambda at: at.hour < 6, "05:00"),
        ("weekday", lambda at: at.day_of_week == 6, "Sun"),
        ("month", lambda at: at.month == 12, "Dec"),
    ],
)
def test_a_timestamp_tells_through_a_part_of_the_calendar(rng, part, effect, label):
    at = pd.to_datetime(rng.integers(-(10**8), 10**8, 4000), unit="s")
    result = sqlfs.select(normal(rng, 4000, 2).assign(at=at, y=toss(rng, 4 * effect(at) - 2)), "y")
    assert (result.selected, by_name(result)["at"].parts) == (["at"], [part])
    assert part in by_name(result)["at"].reason
    assert result.effects.query("bin == @label and `class` == 'true'").target_mean.item() > 0.8


def test_the_later_rows_drop_a_signal_that_has_died_and_show_drift(rng):
    frame = normal(rng, 8000, 4).assign(day=np.arange(8000) // 10)
    frame["y"] = toss(rng, frame.x0 + 2 * frame.x1 * (frame.day < 500))
    assert selected(frame, exclude="day") == ["x0", "x1"]
    frame["x2"] += frame.day >= 600
    result = sqlfs.select(frame, "y", order_by="day")
    assert result.selected == ["x0"]
    # The index of two unit normals is the square of the distance of their means.
    assert by_name(result)["x2"].drift == pytest.approx(1, abs=0.2)
    assert by_name(result)["x0"].drift < 0.03


@pytest.mark.parametrize("options", [{}, {"screen": False}, {"method": "lanzi"}])
def test_a_family_comes_and_goes_whole(rng, options):
    colour = pd.get_dummies(rng.choice(list("rgb"), 2000), prefix="colour")
    size = pd.get_dummies(rng.choice(list("sml"), 2000), prefix="size")
    frame = colour.join(size).assign(y=colour.colour_r)
    chosen = set(selected(frame, family=["colour_*", "size_*"], **options))
    assert chosen in (set(colour), {*colour, *size} if options.get("method") else set(colour))
    assert selected(frame, family="colour_*", max_features=2) == []


def test_a_preferred_run_settles_a_tie_but_keeps_no_dead_column(rng, tmp_path):
    runs = tmp_path / "runs.duckdb"
    frame = normal(rng, 4000, 4).assign(twin=lambda f: f.x0 + 0.02 * rng.normal(size=4000))
    earlier = frame.assign(y=toss(rng, 2 * frame.x0 + frame.x1))
    later = frame.assign(y=toss(rng, 2 * frame.x0 + frame.x2))
    for name, other in [("x0", "twin"), ("twin", "x0")]:
        run = sqlfs.select(earlier, "y", exclude=other, results=runs).run_id
        assert set(selected(later, prefer_run=run, results=runs)) == {name, "x2"}


def test_a_narrow_table_gets_more_rows_and_so_shows_a_fainter_cause(monkeypatch, rng):
    monkeypatch.setattr(sample, "ROWS", 6000)
    frame = normal(rng, 40_000, 40).assign(y=lambda f: toss(rng, 0.08 * f.x1))
    narrow, wide = sqlfs.rank(frame[["x0", "x1", "x2", "y"]], "y"), sqlfs.rank(frame, "y")
    assert narrow.selected == ["x1"]
    assert wide.sampled_rows < 7000 < 20_000 < narrow.sampled_rows


def test_rank_fills_score_and_chance_score_and_no_merit(rng):
    result = sqlfs.rank(normal(rng, 2000, 5).assign(y=lambda f: toss(rng, f.x4 + f.x2 / 2)), "y")
    assert (result.method, [column.name for column in result.columns[:2]]) == ("gain", ["x4", "x2"])
    assert [c.score > c.chance_score for c in result.columns] == [True, True, False, False, False]
    assert {column.merit for column in result.columns} == {None}
