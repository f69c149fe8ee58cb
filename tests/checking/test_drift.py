import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import sqlfs
from sqlfs.checking.stability import drift, log_p_value

BREAKS = {
    "capitals": ("plan", lambda t: t.plan.str.upper(), "new labels"),
    "emptied": ("spend", lambda t: np.nan, "missing"),
    "cents": ("spend", lambda t: 100 * t.spend, "above the run's range"),
}


def by_name(check):
    return check.features.set_index("name")


def test_broken_columns_fail_and_apply_warns_in_the_same_words(job, subscribers):
    job.select(subscribers(3000))
    for rows in (5, 1000):
        new = subscribers(rows).drop(columns="y")
        assert job.check(new).passed
        assert sqlfs.apply(job.db, on="new", view="v", replace=True).warnings == []
        for name, values, where in BREAKS.values():
            check = job.check(new.assign(**{name: values}))
            assert [*by_name(check).query("not passed").index] == [name]
            assert f"100.0% of the rows are “{where}”" in check.failures[0]
            warnings = sqlfs.apply(job.db, on="new", sql=True, predict=True).warnings
            assert set(check.failures) <= set(warnings)
    assert (check.d2, check.auc, check.mae, check.calibration) == (None,) * 4


def test_the_shares_and_the_index_are_those_of_the_rows(job, subscribers):
    seen, new = subscribers(3000), subscribers(2000)
    seen.loc[:299, "plan"] = new.loc[:499, "plan"] = None
    job.select(seen)
    plan = by_name(job.check(new)).loc["plan"]
    old, now = (each.plan.fillna("-").value_counts(normalize=True) for each in (seen, new))
    index = ((now - old) * np.log(now / old)).sum()
    assert (plan.missing, plan.missing_before, plan.unseen) == (0.25, 0.1, 0)
    assert plan.drift == pytest.approx(index - 3 / 3000 - 3 / 2000, abs=1e-3)
    assert job.check(new).passed and not job.check(new, max_drift=0.1).passed


def test_the_bound_is_above_fishers_p_value_and_near_it(rng):
    for table in rng.integers(1, 40, (100, 2, 2)):
        bound, exact = log_p_value(*table.astype(float)), math.log(fisher_exact(table).pvalue)
        assert exact - 1e-9 <= bound <= exact + math.log(table.sum())


def test_like_counts_seldom_look_unlike_however_few_they_are(rng):
    alarms = 0
    for _ in range(3000):
        shares, sizes = rng.dirichlet(np.ones(rng.integers(2, 14))), 5 * 20_000 ** rng.random(2)
        counts = [rng.multinomial(int(size), shares).astype(float) for size in sizes]
        alarms += drift(*counts) > 0 and log_p_value(*counts) < math.log(0.001)
    assert alarms <= 3


@pytest.mark.parametrize("seen", [20, 150, 2000])
def test_like_rows_pass_however_few_either_table_has(job, rng, seen):
    def draw(rows):
        x = np.where(rng.random(rows) < 0.05, np.nan, rng.lognormal(size=rows))
        town = np.char.add("t", rng.integers(0, 40, rows).astype(str))
        frame = pd.DataFrame({"x": x, "town": town, "kids": rng.poisson(1, rows)})
        return frame.assign(y=frame.kids + rng.normal(size=rows))

    job.select(draw(seen), keep=["x", "town", "kids"])
    for rows in (1, 5, 30, 300, 20_000):
        assert job.check(draw(rows)).failures == []


def test_the_rows_of_a_group_are_one_piece_of_evidence(job, rng):
    def draw(groups):
        group = np.arange(40 * groups) // 40
        x = rng.normal(size=groups)[group]
        return pd.DataFrame({"shop": group, "x": x, "y": x + rng.normal(size=len(x))})

    job.select(draw(60), group="shop")
    for _ in range(3):
        assert job.check(draw(3)).passed and job.check(draw(3).drop(columns="shop")).passed
    assert not job.check(draw(8).assign(x=np.nan)).passed


def test_a_row_with_a_count_stands_for_that_many(job, subscribers):
    def rows(size):
        return subscribers(size).assign(spend=lambda t: t.spend.round(-1))

    job.select(rows(3000).value_counts().reset_index(), count="count")
    new = rows(2000)
    merged, plain = job.check(new.value_counts().reset_index()), job.check(new)
    assert merged.passed and (merged.rows, merged.columns) == (2000, plain.columns)
    assert (merged.d2, merged.d2_low) == pytest.approx((plain.d2, plain.d2_low))
    assert merged.auc == pytest.approx(plain.auc)


@pytest.mark.parametrize("spell", [lambda keys: [f"c{key}" for key in keys], lambda keys: keys])
def test_a_key_may_bring_as_many_new_values_as_the_runs_rows_did(job, rng, small_samples, spell):
    effects = rng.normal(size=10_000)

    def draw(rows, shift=0):
        keys = rng.integers(0, len(effects), rows)
        y = effects[keys] + rng.normal(0, 0.5, rows)
        return pd.DataFrame({"customer": spell(7 * keys + shift), "y": y})

    seen, new = draw(25_000), draw(4000)
    assert job.select(seen, group=False).selected == ["customer"]
    [key] = (check := job.check(new)).columns
    assert check.passed and key.unseen == pytest.approx(1 - new.customer.isin(seen.customer).mean())
    assert key.unseen_expected == pytest.approx(seen.customer.nunique() / len(seen))
    [key] = job.check(draw(4000, shift=1)).columns
    assert not key.passed and key.unseen == 1


def test_labels_that_the_model_lumps_together_are_not_unseen(job, rng):
    def draw(rows):
        town = np.char.add("t", rng.integers(0, 90, rows).astype(str))
        return pd.DataFrame({"town": town, "y": rng.normal(size=rows)})

    job.select(draw(2000), keep="town")
    new = draw(500)
    assert job.check(new).columns[0].unseen == 0
    assert job.check(new.assign(town=new.town.str.upper())).columns[0].unseen == 1
    job.db.execute("drop table sqlfs_references")
    assert job.check(new).passed and job.check(new).columns[0].unseen is None
    assert not job.check(new.assign(town=new.town.str.upper())).passed


@pytest.mark.parametrize("label", ["missing", "other values", "it's"])
def test_a_label_is_only_a_label(job, rng, label):
    seen = pd.DataFrame({"x": rng.choice(["a", label], 900, p=[0.6, 0.4])})
    job.select(seen.assign(y=(seen.x == "a") + rng.normal(size=900)))
    [same] = job.check(seen).columns
    assert (same.drift, same.missing_before, same.unseen) == (0, 0, 0)
    assert not job.check(seen.where(seen.x == "a")).passed


@pytest.mark.parametrize("cause", ["trend", "weekday", "hour"])
def test_dates_may_move_on_but_not_vanish(job, rng, cause):
    def draw(start, days, rows=3000):
        when = pd.Timestamp(start) + pd.to_timedelta(rng.integers(0, days * 86_400, rows), "s")
        effect = {"trend": when.year, "weekday": when.day_of_week > 4, "hour": when.hour > 15}[
            cause
        ]
        return pd.DataFrame({"at": when, "y": effect + rng.normal(0, 0.3, rows)})

    assert job.select(draw("2021-01-01", 1000)).selected == ["at"]
    later = draw("2024-02-01", 2).drop(columns="y")
    assert job.check(later).passed
    assert not job.check(later.assign(at=later["at"].where(later.index < 1500))).passed
    if cause != "weekday":
        assert not job.check(later.assign(at=pd.Timestamp(0))).passed


def test_other_types_and_infinities_are_read_as_the_run_read_its_own(job, rng):
    seen = pd.DataFrame({"x": rng.normal(size=2000), "flag": rng.random(2000) < 0.3})
    seen["y"] = seen.x + seen.flag + rng.normal(size=2000)
    seen.loc[:199, "x"], seen.loc[200:399, "x"] = -np.inf, np.inf
    job.select(seen)
    check = job.check(seen.astype({"x": str, "flag": float}))
    assert [each.drift for each in check.columns] == [0, 0] and check.d2 == job.check(seen).d2


def test_apply_goes_on_if_the_rows_cannot_be_compared(job, subscribers):
    job.select(subscribers(500))
    job.put("new", subscribers(50).assign(spend="much"))
    [warning] = sqlfs.apply(job.db, on="new", view="v").warnings
    assert warning.startswith("The rows were not compared with the run's. 'spend' was DOUBLE")
