from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import sqlfs
from sqlfs.validation.judges.scikit import _log_linear
from sqlfs.validation.outcomes import Counts, Survival
from sqlfs.validation.scoring import measure


def rows_of(kind, targets, companion, weights):
    size = len(targets)
    parts = np.zeros((size, 0)), np.zeros(0, int), 1.0 * targets, 0, weights, np.arange(size)
    return kind(*parts, 1.0 * companion)


def cox_loss(times, events, scores, weights):
    """By the definition: at each time, its events against all who reached it."""
    total = 0
    for time in set(times[events]):
        own, at_risk = events & (times == time), weights @ (np.exp(scores) * (times >= time))
        deaths = weights[own].sum()
        total += deaths * np.log(at_risk / deaths) - weights[own] @ scores[own]
    return total


def columns(rng, size):
    return pd.DataFrame(rng.normal(size=(size, 3)), columns=["x", "noise", "other"])


def claims(rng, size=1200):
    """`other` gives the exposure, and so the count, but nothing of the rate."""
    table = columns(rng, size).assign(years=lambda t: np.exp(t.other))
    return table.assign(y=rng.poisson(table.years * np.exp(0.7 * table.x)))


def lives(rng, size=1000, slope=0.8):
    """`other` gives the censoring, and so the time, but nothing of the hazard."""
    table = columns(rng, size)
    death, end = rng.exponential(np.exp(-slope * table.x)), np.exp(table.other)
    return table.assign(y=np.minimum(death, end), died=death <= end)


KINDS = {"counts": (claims, {"exposure": "years"}), "survival": (lives, {"event": "died"})}


def test_the_measures_of_counts_are_scikit_learns(rng):
    (rates, years, w), y = rng.uniform(0.5, 2, (3, 80)), rng.poisson(1, 80)
    rows, mean = rows_of(Counts, y, years, w), w @ y / (w @ years)
    assert measure(rows, rates[:, None], None, rows.floor) == pytest.approx(
        {
            "d2": metrics.d2_tweedie_score(y / years, rates, sample_weight=w * years, power=1),
            "mae": metrics.mean_absolute_error(y, rates * years, sample_weight=w),
            "accuracy": None,
        }
    )
    assert rows.floor == pytest.approx([mean])


def test_the_measures_of_survival_follow_their_definitions(rng):
    times, events, w = rng.integers(1, 12, 60), rng.random(60) < 0.6, rng.uniform(0.5, 2, 60)
    scores = rng.integers(0, 4, 60) / 2 - (times > 6)
    pairs = [
        (w[a] * w[b], (1 + np.sign(scores[a] - scores[b])) / 2)
        for a, b in permutations(range(60), 2)
        if events[a] and (times[a], False) < (times[b], not events[b])
    ]
    rows, (sizes, right) = rows_of(Survival, times, events, w), np.transpose(pairs)
    assert measure(rows, 7 * np.exp(scores)[:, None], None, rows.floor) == pytest.approx(
        {
            "d2": 1 - cox_loss(times, events, scores, w) / cox_loss(times, events, 0 * scores, w),
            "concordance": np.average(right, weights=sizes),
            "accuracy": None,
        }
    )


def test_a_time_is_a_count_over_nelson_aalens_hazard():
    rows = rows_of(Survival, np.array([1, 2, 2, 3, 4]), np.array([0, 1, 0, 1, 0]), np.ones(5))
    assert rows.plain.weights == pytest.approx([1 / 4, 1 / 4, 3 / 4, 3 / 4])
    assert rows.plain.targets == pytest.approx([4, 0, 4 / 3, 0])


def test_the_linear_judge_is_a_poisson_regression(rng):
    table, w = claims(rng, 200), rng.uniform(0.5, 2, 200)
    X, y, years = table[["x", "noise"]].to_numpy(), table.y.to_numpy(), table.years.to_numpy()
    expected = PoissonRegressor(alpha=0, tol=1e-8).fit(X, y / years, w * years).predict(X)
    assert _log_linear(0, rows_of(Counts, y, years, w), X, X) == pytest.approx(expected, rel=1e-3)


def test_the_linear_judge_is_coxs_model(rng):
    table, w = lives(rng, 200, slope=2), rng.uniform(0.5, 2, 200)
    X, times = table[["x", "noise"]].to_numpy(), table.y.round(1).to_numpy()
    events = table.died.to_numpy()
    expected = minimize(lambda slopes: cox_loss(times, events, X @ slopes, w), [0, 0]).x
    *rates, base = _log_linear(0, rows_of(Survival, times, events, w), X, np.eye(3, 2))
    assert np.log(rates / base) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize(
    "judge", [{}, {"judge": "linear"}, {"classifier": PoissonRegressor(alpha=0)}], ids=str
)
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_a_judge_of_counts_comes_near_the_true_rate(rng, judge, unit):
    t = claims(rng)
    best = metrics.d2_tweedie_score(
        t.y / t.years, np.exp(0.7 * t.x), sample_weight=t.years, power=1
    )
    t["years"] *= 1 if "classifier" in judge else unit
    result = sqlfs.validate(t, "y", exposure="years", features="x", **judge)
    assert result.selected.d2 == pytest.approx(best, abs=0.04)
    assert (result.task, result.all.features) == ("counts", 3)
    assert result.to_dict()["concordance"] is None


@pytest.mark.parametrize(
    "judge", [{}, {"judge": "linear"}, {"classifier": PoissonRegressor(alpha=0)}], ids=str
)
def test_a_judge_of_survival_comes_near_the_true_hazard(rng, judge):
    t = lives(rng)
    rows = rows_of(Survival, t.y.to_numpy(), t.died.to_numpy(), np.ones(len(t)))
    best = measure(rows, np.exp(0.8 * t[["x"]].to_numpy()), None, rows.floor)
    result = sqlfs.validate(t, "y", event="died", features="x", **judge)
    assert result.to_dict()["concordance"] == pytest.approx(best["concordance"], abs=0.02)
    assert result.selected.d2 == pytest.approx(best["d2"], abs=0.015)
    assert result.selected.d2_low > 0
    assert (result.task, result.all.features, result.selected.mae) == ("survival", 3, None)
    assert (result.variants[-1].d2, result.variants[-1].concordance) == (0, 0.5)


@pytest.mark.parametrize("task", KINDS)
def test_a_cause_of_the_exposure_or_the_censoring_is_worthless(rng, task):
    make, role = KINDS[task]
    result = sqlfs.validate(make(rng, 2000), "y", features="other", judge="linear", **role)
    assert "no better than guessing" in result.verdict


@pytest.mark.parametrize("task", KINDS)
def test_each_fold_selects_for_the_rate(rng, task):
    make, role = KINDS[task]
    result = sqlfs.validate(make(rng, 600), "y", judge="linear", **role)
    chosen = [fold.columns for fold in result.fold_scores if fold.variant == "selected"]
    assert chosen.count(["x"]) >= 8


def test_counts_without_an_exposure_have_one_of_1(rng):
    table, options = claims(rng, 300).drop(columns="years"), {"top": 1, "judge": "linear"}
    alone = sqlfs.validate(table, "y", task="counts", **options)
    with_ones = sqlfs.validate(table.assign(years=1), "y", exposure="years", **options)
    assert (alone.task, alone.selected.d2) == ("counts", pytest.approx(with_ones.selected.d2))


def test_boosting_does_not_overshoot_a_rate_far_above_the_mean(rng):
    table = columns(rng, 3000).assign(flag=np.arange(3000) < 60)
    table["y"] = rng.poisson(np.where(table.flag, 5000, 1))
    assert sqlfs.validate(table, "y", task="counts", features="flag").selected.d2 > 0.99


def test_a_predicted_rate_of_0_has_a_finite_loss(rng):
    tree = DecisionTreeRegressor(random_state=0)
    result = sqlfs.validate(claims(rng, 300), "y", exposure="years", features="x", classifier=tree)
    assert -5 < result.selected.d2 < 0


@pytest.mark.parametrize("judge", ["boosting", "linear"])
@pytest.mark.parametrize("events", [1, 12])
def test_few_events_give_no_verdict(rng, judge, events):
    table = lives(rng, 200).assign(died=np.arange(200) < events)
    result = sqlfs.validate(table, "y", event="died", judge=judge)
    assert result.verdict.startswith("The rows are too few for a verdict")
    assert f"Only {events} row(s) have an event" in result.warnings[-1]


def test_a_small_d2_of_survival_is_not_called_useless(rng):
    result = sqlfs.validate(lives(rng, 150), "y", event="died", features="x", judge="linear")
    folds = tuple(replace(f, d2_low=-0.001, d2_high=0.03) for f in result.fold_scores)
    assert not replace(result, fold_scores=folds).verdict.startswith("Nothing predicts")
    assert replace(result, fold_scores=folds, task="counts").verdict.startswith("Nothing predicts")


def test_the_summary_and_the_page_show_the_concordance(rng, tmp_path):
    runs, page = tmp_path / "runs.duckdb", tmp_path / "page.html"
    result = sqlfs.validate(lives(rng, 300), "y", event="died", features="x", results=runs)
    summary, figure = sqlfs.summarize(result), f"{result.concordance:.3f}"
    grid = summary.grids[0]
    assert list(grid.headings)[2:] == ["Explains (D2)", "Concordance"]
    assert [row[3] for row in grid.rows] == [f"{result.all.concordance:.3f}", figure, "0.500"]
    assert figure in dict(summary.figures)
    assert "Cox's partial log likelihood" in summary.notes[0]
    sqlfs.report(runs, page)
    assert figure in page.read_text()


@pytest.mark.parametrize("task", KINDS)
def test_what_cannot_take_the_task_refuses_by_name(rng, task):
    make, role = KINDS[task]
    [name], table = role, make(rng, 100)
    for options, message in [
        ({"judge": "c45"}, f"{name} contradicts judge='c45'"),
        ({"method": "merit"}, f"{name} contradicts method='merit'"),
        ({"classifier": KNeighborsRegressor(), "features": "x"}, f"KNeighbors.*which {name} needs"),
    ]:
        with pytest.raises(sqlfs.OptionError, match=message):
            sqlfs.validate(table, "y", **role, **options)
