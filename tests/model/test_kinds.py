"""Each kind of target's final fit against an independent one, and its predictions on new rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special
from scipy.signal import lfilter
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import sqlfs
from sqlfs.model.binning import tame_range
from sqlfs.model.concordance import concordance
from tests import reference
from tests.search.test_forward_selection import normal, selected, toss
from tests.search.test_promise import predictions

GIVEN = ["x0", "x1", "x2"]


def points(frame, **options):
    """By row and class: the stored model's points on the given columns."""
    model = sqlfs.select(frame, "y", keep=GIVEN, **options).model
    return model, reference.predict(model, frame[:500]).to_numpy()


def r2(rows):
    return 1 - np.mean(np.square(rows.y - rows.prediction)) / rows.y.var()


@pytest.fixture
def correlated(rng):
    return 0.8 * normal(rng, 12_000, 3) + rng.normal(0, 0.6, (12_000, 1))


@pytest.fixture(params=["slopes", "all terms"])
def slack(request, monkeypatch):
    """By how many times the usual tolerance a fit may differ. It may keep a faint table."""
    if request.param == "all terms":
        return 3
    monkeypatch.setattr("sqlfs.search.candidates.PROPOSERS", {})
    return 1


@pytest.mark.parametrize("classes", [2, 4])
def test_classes_agree_with_a_logistic_regression(rng, correlated, classes, slack):
    odds = correlated.to_numpy() @ rng.normal(size=(3, classes)) - np.arange(classes)
    frame = correlated.assign(y=(odds + rng.gumbel(size=odds.shape)).argmax(1).astype(str))
    expected = LogisticRegression(C=1e6).fit(correlated, frame.y).predict_proba(correlated[:500])
    assert abs(points(frame)[1] - expected).mean() < 0.003 * slack


def test_counts_agree_with_a_poisson_regression(rng, correlated, slack):
    years = rng.uniform(0.1, 30, len(correlated))
    frame = correlated.assign(
        years=years, y=rng.poisson(years * np.exp(correlated @ [0.8, -0.5, 0.3] - 3))
    )
    expected = PoissonRegressor(alpha=0, tol=1e-8).fit(correlated, frame.y / years, years)
    model, rates = points(frame, exposure="years")
    assert model.link == "log"
    assert abs(np.log(rates / expected.predict(correlated[:500]))).mean() < 0.015 * slack


def test_survival_agrees_with_coxs_model(rng, correlated, slack):
    x = correlated.to_numpy()
    lives, followed = (
        rng.weibull(2, len(x)) * np.exp(x @ [-0.5, 0.3, -0.2]),
        rng.exponential(2, len(x)),
    )
    frame = correlated.assign(y=np.minimum(lives, followed), died=lives <= followed)
    latest_first = np.argsort(-frame.y.to_numpy())

    def loss(beta):
        scores = x[latest_first] @ beta
        return (np.logaddexp.accumulate(scores) - scores)[frame.died.to_numpy()[latest_first]].sum()

    best = optimize.minimize(loss, np.zeros(3))
    hazards = points(frame, event="died")[1]
    assert abs(np.log(hazards) - (x[:500] - x.mean(0)) @ best.x).mean() < 0.015 * slack
    result = sqlfs.select(frame, "y", event="died")
    assert result.d2 == pytest.approx(1 - best.fun / loss(np.zeros(3)), rel=0.03)
    own = concordance(frame.y.to_numpy(), frame.died.to_numpy(), x @ best.x, np.ones(len(x)))
    assert result.concordance == pytest.approx(own, abs=0.003)


@given(st.integers(0, 1000))
def test_concordance_counts_each_pair_with_an_earlier_event(seed):
    rng = np.random.default_rng(seed)
    times, events, risks = rng.integers(0, [[6], [2], [9]], (3, 40)).astype(float)
    weights = rng.random(40)
    is_earlier = (times[:, None] < times) | ((times[:, None] == times) & (events == 0))
    pairs = np.outer(weights * events, weights) * is_earlier
    expected = 0.5 + (pairs * np.sign(risks[:, None] - risks)).sum() / pairs.sum() / 2
    assert concordance(times, events, risks, weights) == pytest.approx(expected)


@pytest.mark.parametrize("open_classes", [3, 15])
def test_a_flag_that_decides_one_class_hides_no_other_cause(rng, open_classes):
    frame, closed = normal(rng, 9000, 5), rng.random(9000) < 0.1
    odds = frame[["x0", "x1"]].to_numpy() @ rng.normal(0, 1.5, (2, open_classes))
    y = np.where(closed, "closed", (odds + rng.gumbel(size=odds.shape)).argmax(1).astype(str))
    result = sqlfs.select(frame.assign(flag=closed, y=y), "y")
    assert result.selected == ["x0", "x1", "flag"] and result.subsets.d2.min() >= 0


def test_the_cause_of_a_rare_class_is_kept(rng):
    frame = normal(rng, 15_000, 5)
    y = np.where(toss(rng, 2 * frame.x3 - 7), "rare", np.where(toss(rng, 2 * frame.x1), "a", "b"))
    assert selected(frame.assign(y=y)) == ["x1", "x3"]


def test_flags_give_their_true_probabilities(rng, tmp_path):
    frame = (normal(rng, 30_000, 4) > 1.2).astype(int)
    count = frame.sum(axis=1)
    frame["y"] = toss(rng, 3 * count - 5)
    means = predictions(tmp_path, frame, frame)[1].probability_true.groupby(count).mean()
    assert means[:3].to_numpy() == pytest.approx(special.expit([-5, -2, 1]), rel=0.2)


def test_class_weights_change_the_predicted_class_but_not_the_probabilities(rng, tmp_path):
    frame = normal(rng, 12_000, 3).assign(y=lambda f: toss(rng, 2 * f.x0.abs() + f.x1 - 6))
    _, rows = predictions(tmp_path, frame, frame, class_weight="balanced")
    assert rows.probability_true.mean() == pytest.approx(frame.y.mean(), rel=0.03)
    assert (rows.prediction == "true").equals(rows.probability_true > frame.y.mean())


def test_many_classes_share_a_few_scores(rng):
    y = rng.integers(0, 200, 6000)
    frame = (normal(rng, 6000, 3) + 3 * rng.normal(size=(200, 3))[y]).assign(y=y.astype(str))
    result = sqlfs.select(frame, "y")
    assert len(result.model.loadings) == 200 and len(result.model.constant) <= 33
    shares = reference.predict(result.model, frame[:200])
    loss = -np.log([shares.loc[at, label] for at, label in frame.y[:200].items()]).mean()
    assert 1 - loss / np.log(200) == pytest.approx(result.d2, abs=0.06)


@pytest.mark.parametrize(
    ("link", "mean"),
    [
        ("log", lambda f: np.exp(8 + 0.6 * f.x0 + 0.5 * f.x1 + 0.3 * f.x2)),
        ("logit", lambda f: 0.9 * special.expit(2 * f.x0 + 2 * f.x1 - 2)),
        ("identity", lambda f: 20 + 3 * f.x0 + 2 * f.x1),
        ("identity", lambda f: 3 * f.x3 + f.x0),
    ],
)
def test_a_number_gets_the_link_that_suits_it_and_no_impossible_prediction(
    rng, tmp_path, link, mean
):
    frame = normal(rng, 12_000, 4).assign(x3=lambda f: np.exp(1.3 * f.x3))
    frame["y"] = mean(frame) * rng.uniform(0.9, 1.1, 12_000)
    result, rows = predictions(tmp_path, frame[:8000], frame[8000:])
    assert result.model.link == link and r2(rows) > 0.88
    assert frame.y.min() <= rows.prediction.min() and rows.prediction.max() <= frame.y.max()


def test_an_isolated_wild_target_is_clipped_and_named_but_a_long_tail_is_not(rng):
    frame = normal(rng, 3000, 3).assign(y=lambda f: np.exp(f.x0 + rng.normal(0, 0.3, 3000)))
    result = sqlfs.select(frame, "y")
    assert (result.warnings, result.model.high) == ([], frame.y.max())
    frame.loc[7, "y"] = 987_654_321
    result = sqlfs.select(frame, "y")
    assert result.selected == ["x0"] and "isolated wild values (987654321)" in result.warnings[0]


def test_many_values_far_out_are_not_isolated(rng):
    values = np.sort(np.r_[rng.normal(size=2000), rng.normal(500, 1, 40)])
    assert tame_range(values) == (values[0], values[-1])
    assert tame_range(values[:2002])[1] < 30


def test_a_column_that_only_lengthens_the_exposure_or_the_follow_up_is_dropped(rng, tmp_path):
    frame = normal(rng, 8000, 4).assign(years=lambda f: np.exp(0.7 * f.x2))
    rate = np.exp(0.6 * frame.x0 - 1)
    claims = frame.assign(y=rng.poisson(rate * frame.years))
    result, rows = predictions(tmp_path, claims, claims, exposure="years")
    assert result.selected == ["x0"] and abs(np.log(rows.rate / rate)).mean() < 0.05
    assert rows.prediction.sum() == pytest.approx(claims.y.sum(), rel=0.005)
    lives = rng.exponential(1 / rate)
    times = frame.assign(y=np.minimum(lives, frame.years), died=lives <= frame.years)
    assert selected(times.drop(columns="years"), event="died") == ["x0"]


def test_in_time_the_later_rows_do_not_set_the_scale(rng, tmp_path):
    frame = normal(rng, 6000, 2).assign(t=range(6000))
    frame["y"] = np.where(frame.t < 4500, 0.5, 2) * frame.x0 + rng.normal(size=6000)
    result, rows = predictions(tmp_path, frame, frame[4500:], order_by="t")
    assert result.d2 == pytest.approx(1 - (1 + 1.5**2) / 5, abs=0.05) and r2(rows) > result.d2


def in_time(rng):
    x, error = lfilter([0.19**0.5], [1, -0.9], rng.normal(size=(2, 6100)))[:, 100:]
    return pd.DataFrame({"x": x, "t": range(6000), "y": x + error}), {"order_by": "t"}


def a_dozen_groups(rng):
    who = np.repeat(np.arange(12), 80)
    x, error = rng.normal(0, 0.5**0.5, (2, 12))[:, who] + rng.normal(0, 0.5**0.5, (2, 960))
    return pd.DataFrame({"x": x, "who": who, "y": x + error}), {"group": "who"}


@pytest.mark.parametrize("table", [in_time, a_dozen_groups])
def test_the_interval_covers_the_true_d2_where_rows_err_alike(rng, table):
    results = [
        sqlfs.select(frame, "y", **options) for frame, options in (table(rng) for _ in range(25))
    ]
    assert sum(each.d2_low <= 0.5 <= each.d2_high for each in results) >= 21


def test_a_short_separable_table_leaves_room_for_a_wrong_row(rng):
    frame = pd.DataFrame({"y": np.arange(40) % 2 == 0})
    result = sqlfs.select(frame.assign(x=9 * frame.y + rng.normal(size=40)), "y")
    assert result.d2 > 0.9 and result.d2_low < 0.8


def test_in_time_a_hazards_cause_may_move_and_the_average_later_row_has_hazard_1(rng, tmp_path):
    frame = normal(rng, 4000, 3).assign(t=range(4000))
    frame["x0"] += 2 * (frame.t > 2500)
    frame = frame.assign(y=rng.exponential(np.exp(-frame.x0)), died=rng.random(4000) < 0.8)
    result, rows = predictions(tmp_path, frame, frame[3000:], event="died", order_by="t")
    assert result.selected == ["x0"]
    assert np.log(rows.prediction).to_numpy() == pytest.approx(rows.x0 - rows.x0.mean(), abs=0.2)
