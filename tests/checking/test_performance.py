import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import sqlfs


def test_two_classes_with_weights_score_as_in_scikit_learn(job, subscribers, rng):
    def draw(rows):
        return subscribers(rows).assign(w=rng.uniform(0.2, 3, rows))

    job.select(draw(2000), weight="w")
    check, p = job.check(new := draw(1500)), job.scored().probability_true
    assert check.d2 == pytest.approx(metrics.d2_log_loss_score(new.y, p, sample_weight=new.w))
    assert check.auc == pytest.approx(metrics.roc_auc_score(new.y, p, sample_weight=new.w))
    rows = new.assign(p=p).sort_values("p")
    first = rows[(rows.w.cumsum() - rows.w / 2) < rows.w.sum() / 10]
    means = np.average(first[["y", "p"]].astype(float), 0, first.w)
    assert [*check.calibration.iloc[0]] == pytest.approx([1, len(first), *means], abs=0.002)
    assert check.calibration.rows.sum() == check.target_rows == 1500 and check.mae is None


@pytest.mark.parametrize("classes", [4, 80])
def test_more_classes_and_those_that_the_run_lacked(job, rng, classes):
    def draw(rows):
        y = rng.integers(0, classes, rows)
        return pd.DataFrame({"x": y + rng.normal(size=rows), "y": [f"c{at:02}" for at in y]})

    result, new = job.select(draw(3000)), draw(2000)
    check, scored = job.check(new), job.scored()
    assert check.passed and check.d2 == pytest.approx(result.d2, abs=0.05)
    hits = np.average(check.calibration.actual, weights=check.calibration.rows)
    assert hits == pytest.approx((scored.prediction == new.y).mean())
    if classes == 4:
        p = scored.filter(like="probability").to_numpy()
        assert check.d2 == pytest.approx(metrics.d2_log_loss_score(new.y, p))
        assert check.auc == pytest.approx(metrics.roc_auc_score(new.y, p, multi_class="ovr"))
    odd = job.check(new.assign(y=["other"] * 7 + [None] * 3 + [*new.y[10:].str.upper()]))
    assert (odd.target_rows, odd.d2) == (1990, job.check(new[10:]).d2)
    assert "7 rows that have a class that the run did not have" in odd.warnings[0]


def numbers(rng, rows):
    x = rng.normal(size=rows)
    return pd.DataFrame({"x": x, "y": x + rng.normal(size=rows)})


def test_a_number_and_how_often_the_interval_holds(job, rng):
    job.select(numbers(rng, 3000))
    check, p = job.check(new := numbers(rng, 20_000)), job.scored().prediction
    assert check.d2 == pytest.approx(metrics.r2_score(new.y, p)) and check.auc is None
    assert check.mae == pytest.approx(metrics.mean_absolute_error(new.y, p))
    small = [job.check(numbers(rng, 200)) for _ in range(12)]
    assert sum(each.d2_low < check.d2 < each.d2_high for each in small) >= 10
    assert np.mean([each.d2_high - each.d2_low for each in small]) == pytest.approx(0.2, abs=0.04)


def test_a_number_that_was_cut_into_classes(job, rng):
    result = job.select(numbers(rng, 3000), target_bins=3)
    assert job.check(numbers(rng, 3000)).d2 == pytest.approx(result.d2, abs=0.04)


def test_counts_over_an_exposure(job, rng):
    def draw(rows):
        x, years = rng.normal(size=rows), rng.uniform(0.2, 3, rows)
        return pd.DataFrame({"x": x, "years": years, "y": rng.poisson(years * np.exp(x - 1))})

    job.select(draw(2000), exposure="years")
    check, rate = job.check(new := draw(1000)), job.scored().rate
    d2 = metrics.d2_tweedie_score(new.y / new.years, rate, sample_weight=new.years, power=1)
    assert check.d2 == pytest.approx(d2)
    assert job.check(new.assign(years=new.years.where(new.index > 4, 0))).target_rows == 995
    without = job.check(new.drop(columns="years"))
    assert without.d2 is None and "the exposure 'years' is absent" in without.warnings[0]
    [failure] = job.check(new.drop(columns="years"), min_d2=0.1).failures
    assert without.passed and "not be tested, since the exposure 'years' is absent" in failure


def test_survival_has_the_share_of_coxs_likelihood(job, rng):
    def draw(rows):
        x = rng.normal(size=rows)
        time, end = rng.exponential(np.exp(-x)), rng.uniform(0, 3, rows)
        return pd.DataFrame({"x": x, "y": np.minimum(time, end).round(2), "died": time < end})

    result = job.select(draw(2000), event="died")
    check, risk = job.check(new := draw(800)), job.scored().prediction.to_numpy()
    at_risk = new.y.to_numpy() >= new.y.to_numpy()[:, None]
    loss, null = (np.log(at_risk @ r / r)[new.died].sum() for r in (risk, np.ones(800)))
    saturated = np.log(new[new.died].groupby("y").y.transform("size")).sum()
    assert check.d2 == pytest.approx(1 - (loss - saturated) / (null - saturated))
    assert check.d2 == pytest.approx(result.d2, abs=0.03)
    assert check.calibration.expected @ check.calibration.rows == pytest.approx(new.died.sum())


def test_d2_fails_only_if_it_is_surely_too_low(job, rng):
    job.select(numbers(rng, 2000))
    new = numbers(rng, 1000)
    assert job.check(new, min_d2=0.4).passed
    assert "below min_d2=0.7" in job.check(new, min_d2=0.7).failures[0]
    unsure = job.check(new[:40], min_d2=job.check(new[:40]).d2 + 0.01)
    assert unsure.passed and "too few rows" in unsure.warnings[0]
    assert "fewer than 30 rows" in job.check(new[:10], min_d2=0.99).failures[0]
    turned = new.assign(y=-new.y)
    assert "under half of the run's" in job.check(turned).failures[0]
    assert job.check(turned, min_d2=-10).passed


def test_a_target_that_is_still_empty_or_has_one_value(job, subscribers):
    job.select(subscribers(1000))
    new = subscribers(200)
    empty, constant = job.check(new.assign(y=None)), job.check(new.assign(y=0))
    assert empty.passed and empty.target_rows is None
    assert (constant.passed, constant.d2, constant.auc) == (True, None, None)
    assert constant.calibration.actual.max() == 0


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (None, "min_d2=0.1 could not be tested, since fewer than 30 rows"),
        (0, "min_d2=0.1 could not be tested, since the target does not vary"),
        (["Y", "N"] * 100, "cannot be measured on most rows that have 'y'"),
    ],
)
def test_a_d2_that_was_asked_for_and_not_tested_fails(job, subscribers, y, cause):
    job.select(subscribers(1000))
    check = job.check(subscribers(200).assign(y=y), min_d2=0.1)
    assert not check.passed and cause in check.failures[0]


def test_a_relabelled_target_fails_unasked_but_a_few_new_classes_do_not(job, subscribers):
    job.select(subscribers(1000))
    new = subscribers(300).astype({"y": str})
    assert not job.check(new.replace({"True": "Y", "False": "N"})).passed
    assert not job.check(new.assign(y=new.y.where(new.index < 60, "Y"))).passed
    assert job.check(new.assign(y=new.y.where(new.index < 250, "open")), min_d2=0.1).passed
    assert job.check(new[:3].assign(y="open")).passed


def test_what_cannot_be_checked_is_refused(job, subscribers):
    job.select(new := subscribers(500))
    with pytest.raises(sqlfs.OptionError, match="min_d2 needs the target"):
        job.check(new.drop(columns="y"), min_d2=0.1)
    with pytest.raises(sqlfs.SourceError, match="new has no column 'plan', which run 1 selected"):
        job.check(new.drop(columns="plan"))
    with pytest.raises(sqlfs.DataError, match="new has no rows"):
        job.check(new[:0])
    with pytest.raises(sqlfs.OptionError, match="max_drift must be an index of 0 or more"):
        job.check(new, max_drift=-1)
    sqlfs.rank(job.db, "y", table="seen", method="merit", save=True)
    with pytest.raises(sqlfs.OptionError, match="Run 2 has no model and bins"):
        job.check(new)
    assert job.check(new, run=1).passed
