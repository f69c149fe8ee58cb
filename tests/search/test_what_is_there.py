"""Causes that a greedy search over lookup tables would miss, and rows that would mislead it."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import sqlfs
from tests.search.test_forward_selection import by_name, normal, selected, toss


def test_the_genetic_search_finds_a_rule_of_three_columns_and_says_so(rng):
    frame = pd.DataFrame(rng.integers(0, 6, (5000, 10))).add_prefix("x")
    result = sqlfs.select(frame.assign(y=(frame.x1 + frame.x5 + frame.x8) % 3), "y")
    assert (result.selected, by_name(result)["x5"].found_with) == (["x1", "x5", "x8"], ["x1", "x8"])
    assert "together" in set(result.history.stage)


def test_columns_that_a_greedy_step_finds_are_not_credited_to_the_genetic_search(clients):
    assert not any(column.found_with for column in sqlfs.select(clients, "risk").columns)


def test_two_labels_that_must_match_are_found(rng):
    frame = pd.DataFrame(rng.choice(list("abcdefghijklmno"), (5000, 8))).add_prefix("x")
    assert selected(frame.assign(y=toss(rng, 4.0 * (frame.x3 == frame.x6) - 2))) == ["x3", "x6"]


def test_a_clean_signal_is_found_in_few_rows(rng):
    line = normal(rng, 18, 4).assign(y=lambda f: f.x2 + rng.normal(0, 0.05, 18))
    genes = normal(rng, 36, 800).assign(y=np.arange(36) < 12)
    assert selected(line) == ["x2"]
    assert selected(genes.assign(x77=genes.x77 + 8 * genes.y)) == ["x77"]


def test_many_small_causes_are_found(rng):
    frame = normal(rng, 500, 80)
    found = selected(frame.assign(y=frame.iloc[:, :40].sum(axis=1) + rng.normal(0, 3, 500)))
    assert len(set(found) & set(frame.columns[:40])) >= 37 and len(found) <= 45


def test_two_dates_tell_by_their_difference(rng):
    ordered = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 2000, 3000), "D")
    days = rng.integers(1, 20, 3000)
    frame = normal(rng, 3000, 5).assign(ordered=ordered, sent=ordered + pd.to_timedelta(days, "D"))
    assert selected(frame.assign(y=toss(rng, days / 2 - 5))) == ["ordered", "sent"]


def test_a_spectrum_is_read_against_its_baseline(rng):
    peak = np.exp(-np.square(np.arange(60) - 25) / 30)
    amount = rng.random(300)
    frame = 0.002 * normal(rng, 300, 60) + rng.normal(size=(300, 1)) + 0.1 * np.outer(amount, peak)
    result = sqlfs.select(frame.assign(y=amount), "y")
    assert result.d2 > 0.95 and len(result.selected) <= 10


def test_wild_errors_hide_no_weaker_cause_but_a_rare_large_effect_is_no_wild_error(rng):
    frame = normal(rng, 3000, 10).assign(flag=np.arange(3000) < 30)
    assert selected(frame.assign(y=frame.x0 + frame.x1 / 2 + rng.standard_cauchy(3000))) == [
        "x0",
        "x1",
    ]
    frame["y"] = frame.x0 + 40 * frame.flag + rng.normal(size=3000)
    assert selected(frame, max_features=1) == sqlfs.rank(frame, "y", top=1).selected == ["flag"]


def test_an_integer_tells_as_a_key_only_where_that_does_better(rng):
    frame = pd.DataFrame({"n": rng.integers(0, 500, 6000), "x": rng.normal(size=6000)})
    for effect, is_key in [(rng.normal(size=500), True), (np.arange(500) / 150, False)]:
        result = sqlfs.select(frame.assign(y=effect[frame.n] + rng.normal(0, 0.4, 6000)), "y")
        assert result.d2 > 0.8
        assert any(axis.values for each in result.model.lookups for axis in each.axes) == is_key


@pytest.mark.parametrize("spell", [int, str])
def test_a_key_stands_in_for_the_noise_that_it_fixes_however_it_is_stored(rng, spell):
    who = rng.integers(0, 100, 2000)
    frame = normal(rng, 100, 6).iloc[who].assign(who=[*map(spell, who)], x=rng.normal(size=2000))
    frame["y"] = rng.normal(size=100)[who] + frame.x / 2 + rng.normal(0, 0.3, 2000)
    assert set(sqlfs.select(frame, "y").selected) == {"who", "x"}


def test_the_best_subsets_need_not_be_nested(rng):
    frame = normal(rng, 3000, 5).assign(y=lambda f: f.x0 + f.x1 + rng.normal(0, 0.2, 3000))
    frame["proxy"] = frame.x0 + frame.x1 + rng.normal(0, 0.8, 3000)
    assert list(sqlfs.select(frame, "y").subsets["columns"][:3]) == [[], ["proxy"], ["x0", "x1"]]
    one = sqlfs.select(frame, "y", max_features=1)
    assert one.d2 == pytest.approx(one.features.gain_alone.max(), abs=0.002)


def test_one_row_of_no_data_spoils_nothing(rng):
    frame = normal(rng, 4000, 4).assign(y=lambda f: f.x0 + rng.normal(size=4000))
    frame.iloc[5, :4] = -1e300
    result = sqlfs.select(frame, "y")
    assert (result.selected, result.d2) == (["x0"], pytest.approx(0.5, abs=0.04))


def test_in_time_a_trend_hides_no_cause_and_a_column_that_is_no_longer_filled_goes(rng):
    frame = normal(rng, 3000, 5).assign(day=pd.date_range("2015-01-01", periods=3000))
    frame["y"] = frame.x0 + frame.x1 + frame.x2 + np.arange(3000) / 300 + rng.normal(size=3000)
    frame.loc[2000:, "x2"] = np.nan
    result = sqlfs.select(frame, "y", order_by="day")
    assert (result.selected, result.drifts_along) == (["x0", "x1"], None)
    assert "later" in by_name(result)["x2"].reason
    assert sqlfs.select(frame, "y").drifts_along == "day"
    assert sqlfs.select(frame.assign(y=frame.x0), "y").drifts_along is None


def test_in_time_slow_series_do_not_pass_for_causes(rng):
    wrong = 0
    for _ in range(8):
        slow = lfilter([0.2], [1, -0.98], rng.normal(size=(1500, 11)), axis=0)
        frame = pd.DataFrame(slow[:, 1:]).add_prefix("x").assign(t=range(1500))
        wrong += bool(selected(frame.assign(y=slow[:, 0]), order_by="t"))
    assert wrong <= 2


def test_an_empty_selection_names_a_column_that_looks_strong_and_those_skipped(rng):
    frame = normal(rng, 30, 2000).assign(y=rng.normal(size=30), blob=[b"\0"] * 30)
    result = sqlfs.select(frame, "y")
    assert result.selected == []
    assert "alone, but the best of 2,000 columns" in result.warnings[-1]
    assert "Skipped as" in result.warnings[-1]


def test_a_thousand_classes_of_a_few_rows_each_show_their_causes(rng):
    frame = normal(rng, 5000, 12)
    cells = [np.floor(10 * frame[name].rank(pct=True) - 1e-9) for name in ("x0", "x1", "x2")]
    frame["y"] = (100 * cells[0] + 10 * cells[1] + cells[2]).map("class {:.0f}".format)
    assert set(sqlfs.select(frame, "y").selected) == {"x0", "x1", "x2"}


@pytest.mark.parametrize(
    ("name", "days", "drifts"),
    [
        ("date_of_birth", lambda rng: rng.integers(0, 3000, 900), False),
        ("geboren", lambda rng: rng.integers(0, 22_000, 900), False),
        ("month", lambda rng: 30 * np.arange(900), True),
        ("sold_in_osborne", lambda rng: rng.integers(0, 3000, 900), True),
    ],
)
def test_a_birth_date_is_a_cause_and_no_drift(rng, name, days, drifts):
    days = days(rng)
    frame = pd.DataFrame({name: pd.Timestamp("1945-01-01") + pd.to_timedelta(days, "D")})
    result = sqlfs.select(frame.assign(y=days / days.std() + rng.normal(size=900)), "y")
    assert (result.selected, result.drifts_along) == ([name], name if drifts else None)


def test_counted_rows_are_not_called_copies(rng):
    frame = normal(rng, 500, 4).assign(n=rng.integers(1, 9, 500), y=lambda f: toss(rng, f.x0))
    result = sqlfs.select(frame, "y", count="n")
    assert ("x0" in result.selected, result.warnings) == (True, [])


def test_while_the_model_is_small_the_genetic_search_tries_enough_for_a_triple_among_fifty():
    found = 0
    for seed in range(5):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.integers(0, 2, (2000, 50))).add_prefix("x")
        causes = rng.choice(frame.columns, 3, replace=False)
        frame["y"] = (frame[causes].sum(axis=1) + (rng.random(2000) < 0.15)) % 2
        found += set(sqlfs.select(frame, "y").selected) == set(causes)
    assert found >= 4
