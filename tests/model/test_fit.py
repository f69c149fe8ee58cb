"""The model's sums, fits and figures, against the same done plainly on the rows."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.linear_model import Ridge

import sqlfs
from sqlfs.model.design import Design
from sqlfs.model.evidence import Scorer
from sqlfs.model.fit import Fit
from sqlfs.model.held_out import measure
from sqlfs.model.kinds import kind_of
from sqlfs.model.learning import cross_fit
from sqlfs.model.predictor import Predictors
from sqlfs.model.refit import refit
from sqlfs.model.rows import Rows
from sqlfs.model.scorecard import Scorecard
from sqlfs.model.terms import linear_term, table_term
from sqlfs.preparation.sample import draw_sample
from sqlfs.search.worth import measure_answer
from tests import reference


def table(rng, rows=400, columns=6):
    frame = pd.DataFrame(rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1)))
    frame = frame.add_prefix("x").assign(w=rng.uniform(0.5, 2, rows))
    return frame.assign(y=frame.x0 - frame.x1 / 2 + rng.normal(size=rows))


def linear_design(dataset):
    rows = Rows(draw_sample(dataset, 0), 0)
    return Design(
        rows, kind_of(rows).first_target(rows), [linear_term(i) for i in range(len(rows.linear))]
    )


@given(st.integers(0, 1000))
def test_any_adding_and_removing_ends_at_the_ridge_regression(dataset_of, seed):
    rng = np.random.default_rng(seed)
    design = linear_design(dataset_of(table(rng), weight="w"))
    split, order = design.rows.splits(3)[2], rng.permutation(6)
    fit = Fit.empty(design.moments(split))
    for some in np.split(order, [2, 3]):
        fit = fit.plus(some, np.full(len(some), 7.0))
    fit = fit.minus(np.isin(np.arange(6), order[1:4]))
    own = split.train[design.rows.fold]
    x, y, w = design.functions.T[own], design.target.values[0, own], design.target.weights[own]
    expected = Ridge(7).fit(x[:, fit.at].astype(float), y, w)
    residuals = y - expected.predict(x[:, fit.at])
    assert fit.beta.ravel() == pytest.approx(expected.coef_, abs=1e-4)
    assert fit.error == pytest.approx(w @ residuals**2 + 7 * expected.coef_ @ expected.coef_, 1e-4)
    assert fit.remainder.products.ravel() == pytest.approx(w * residuals @ x, abs=0.01)


def test_an_update_of_a_large_fit_equals_solving_it_anew(dataset_of, rng):
    design = linear_design(dataset_of(table(rng, 700, 150), weight="w"))
    whole, part = (design.moments(each) for each in (design.rows.whole, *design.rows.splits(1)))
    penalties = rng.uniform(1, 9, 150)
    sets = [np.arange(140), np.arange(5, 140), np.arange(145), rng.permutation(150)[:144]]
    fits = [Fit.solved(whole, at, penalties[at]) for at in sets]
    fits.append(Fit.solved(whole, sets[0], np.r_[50, penalties[1:140]]))
    for fit, found in zip(fits, refit(part, fits), strict=True):
        expected = Fit.solved(part, fit.at, fit.penalty)
        assert found.fitted() == pytest.approx(expected.fitted(), abs=1e-4)
        assert found.scatter == pytest.approx(expected.scatter)


def test_a_terms_evidence_is_the_ratio_of_the_two_gaussian_likelihoods(dataset_of, rng):
    frame = pd.DataFrame({"x": rng.choice(list("abcde"), 600)})
    frame["y"] = 0.3 * frame.x.isin(["b", "e"]) + rng.choice([-1.0, 1.0], 600) + rng.random(600) / 9
    rows = Rows(draw_sample(dataset_of(frame), 0), 0)
    design = Design(rows, kind_of(rows).first_target(rows), [table_term(rows, 0, 0)])
    x, y = design.functions.T.astype(float), design.target.values[0]
    covariances = [np.eye(600), np.eye(600) + x * design.prior / 64 @ x.T]
    null, own = (stats.multivariate_normal(cov=each).logpdf(y) for each in covariances)
    moments = design.moments(rows.whole)
    scores = Scorer(moments, np.array([1 / 64]))(Fit.empty(moments))
    assert own - null > 2
    assert scores.evidence[0] == pytest.approx(own - null, rel=0.05)


def test_a_tables_sums_and_held_out_gain_equal_a_group_by(dataset_of, rng):
    frame = pd.DataFrame({"a": rng.integers(0, 3, 900), "b": rng.choice([1.0, 2.0, None], 900)})
    frame["y"] = (frame.a == frame.b) + rng.normal(size=900)
    rows = Rows(draw_sample(dataset_of(frame.astype(float)), 0), 0)
    y, w = rows.target - rows.target.mean(), rng.uniform(0.5, 2, 900)
    fitted = cross_fit(rows, [rows.bins(0, 4), rows.bins(1, 4)], np.array([w, w * y]))
    cells = pd.DataFrame(
        {"cell": 10 * rows.values[0] + np.nan_to_num(rows.values[1]), "w": w, "wy": w * y}
    )
    gain = 0
    for block in range(10):
        own = rows.fold == block
        sums = cells[~own].groupby("cell").sum()
        predicted = (sums.wy / (sums.w + fitted.shrinkage))[cells.cell[own]].to_numpy()
        gain += w[own] @ (y[own] ** 2 - (y[own] - predicted) ** 2)
    assert fitted.gain == pytest.approx(gain)


def test_the_design_effect_of_groups_is_kishs(dataset_of, rng):
    who = np.repeat(np.arange(400), 10)
    frame = pd.DataFrame({"fixed": rng.normal(size=400)[who], "free": rng.normal(size=4000)})
    frame = frame.assign(who=who, y=rng.normal(size=400)[who] + rng.normal(size=4000))
    _, _, added, _ = linear_design(dataset_of(frame, group="who")).variances
    assert 1 + added == pytest.approx([1 + (10 - 1) * 0.5, 1], abs=0.5)


def test_a_group_of_equal_rows_counts_as_one_row_whatever_the_weights(dataset_of, rng):
    groups = pd.DataFrame({"x": rng.normal(size=300), "y": rng.normal(size=300)})
    groups["w"] = rng.lognormal(size=300)
    frame = groups.loc[np.repeat(groups.index, 10)].reset_index(names="who")
    frame["y"] += rng.normal(0, 1e-6, 3000)
    *_, most = linear_design(dataset_of(frame, group="who", weight="w")).variances
    assert 1 + most == pytest.approx([10], rel=0.01)


def test_no_table_is_selected_for_telling_groups_apart(rng):
    wrong = 0
    for _ in range(12):
        patients = pd.DataFrame(rng.normal(size=(150, 6))).add_prefix("x")
        patients["y"] = 3 * patients.x4 > rng.logistic(size=150)
        visits = patients.loc[np.repeat(patients.index, 20)].reset_index(names="patient")
        visits.iloc[:, 1:7] += rng.normal(0, 0.005, (3000, 6))
        wrong += sqlfs.select(visits, "y", group="patient").selected != ["x4"]
    assert wrong <= 1


@pytest.mark.parametrize(("sites", "is_parity"), [(12, False), (40, True)])
def test_few_large_groups_do_not_hide_an_interaction_among_their_rows(rng, sites, is_parity):
    frame = pd.DataFrame(rng.choice([-1, 1], (6000, 8))).add_prefix("x")
    frame["site"] = rng.integers(0, sites, 6000)
    signal = frame.x1 * frame.x2 * frame.x5 if is_parity else frame.x1 * frame.x2 + frame.x5
    frame["y"] = 0.3 * signal + rng.normal(size=sites)[frame.site] + rng.normal(size=6000)
    assert sqlfs.select(frame, "y", group="site").selected == ["x1", "x2", "x5"]


def test_columns_that_are_fixed_within_groups_need_evidence_from_many_groups(rng):
    who, admitted = np.repeat(np.arange(40), 50), 0
    for _ in range(6):
        frame = pd.DataFrame(rng.normal(size=(40, 6))[who]).add_prefix("x")
        frame = frame.assign(who=who, y=rng.normal(size=40)[who] + rng.normal(size=2000))
        result = sqlfs.select(frame, "y", group="who")
        admitted += sum(c.score > c.chance_score for c in result.columns if c.status != "skipped")
    assert admitted <= 2


@pytest.mark.parametrize("at", [2, 3])
def test_an_interrupt_while_terms_are_added_leaves_the_best_so_far(monkeypatch, rng, at):
    frame, calls, multiply = table(rng, 2000).drop(columns="w"), [], Design._multiply
    frame["y"] = 2 * frame.x0 + 2 * frame.x2 * frame.x3 > rng.logistic(size=2000)

    def interrupted(design):
        calls.append(design)
        if len(calls) == at:
            raise KeyboardInterrupt
        multiply(design)

    monkeypatch.setattr(Design, "_multiply", interrupted)
    result = sqlfs.select(frame, "y")
    assert result.stopped == "interrupted"
    assert "x0" in result.selected


def test_held_out_d2_is_that_of_each_splits_ridge_on_its_other_rows(dataset_of, rng):
    design = linear_design(dataset_of(table(rng)))
    rows, splits = design.rows, design.rows.splits(5)
    fits = [Fit.solved(design.moments(split), np.arange(6), np.full(6, 50.0)) for split in splits]
    x, y, predicted = design.functions.T, rows.target - rows.target.mean(), np.zeros(400)
    for train, held in ((each.train[rows.fold], each.held[rows.fold]) for each in splits):
        ridge = Ridge(50).fit(x[train], design.target.values[0, train])
        predicted[held] = ridge.predict(x[held]) - design.target.values[0, train].mean()
    share = (predicted @ y) ** 2 / (predicted @ predicted) / (y @ y)
    assert measure(design, [fits])[0].d2 == pytest.approx(1 - (1 - share) * 401 / 400, abs=1e-3)


@pytest.mark.parametrize("weight", [None, "balanced"])
def test_d2_is_the_true_one_under_the_class_weights(rng, weight):
    x = rng.normal(size=100_000)
    risk = special.expit(1.5 * x - 4)
    ill, well = (1 / risk.mean(), 1 / (1 - risk.mean())) if weight else (1, 1)
    mass = ill * risk + well * (1 - risk)
    left = np.average(stats.bernoulli.entropy(ill * risk / mass), weights=mass)
    true = 1 - left / stats.bernoulli.entropy(ill * risk.sum() / mass.sum())
    frame = pd.DataFrame({"x": x, "y": rng.random(len(x)) < risk})
    assert sqlfs.select(frame, "y", class_weight=weight).d2 == pytest.approx(true, abs=0.015)


@pytest.mark.parametrize("classes", [0, 2, 4, 40])
def test_the_scorecard_predicts_what_the_fit_does(study_of, rng, classes):
    frame = pd.DataFrame({"a": rng.normal(size=3000), "b": rng.choice(["p", "q", "r", None], 3000)})
    frame = frame.assign(c=rng.normal(size=3000), key=rng.integers(0, 40, 3000))
    level = frame.a + frame.c * (frame.b == "p") + np.sin(frame.key**2) + frame.b.isna()
    level += rng.normal(0, 0.5, 3000)
    frame.loc[::9, "c"] = np.nan
    frame["y"] = pd.qcut(level, classes, labels=False).astype(str) if classes else level
    study = study_of(frame)
    answer = measure_answer(study, study.cut.units)
    fit, scales = answer.fit, answer.measured.scales
    assert len(answer.members) >= 3 and any(
        study.candidates.design.terms[t].learnt for t in np.flatnonzero(fit.terms)
    )
    names = [(sorted(frame)[each.feature], None) for each in answer.rows.sample.inputs]
    model = Scorecard(fit, scales).model(names, sorted(set(frame.y)))
    in_order = frame.set_index("a", drop=False).loc[answer.rows.values[0, :300]]
    found, kind = reference.predict(model, in_order).to_numpy(), fit.moments.design.target.kind
    slopes, _ = Predictors([fit]).scaled(fit, scales)
    scores = slopes @ fit.moments.design.functions[fit.at, :300]
    if not classes:
        expected = frame.y.mean() + kind.unit * (scores[0] - slopes[0] @ fit.moments.means[fit.at])
        assert found == pytest.approx(expected.clip(frame.y.min(), frame.y.max()), abs=1e-3)
        return
    # The constants are fitted apart, so that each class has its share.
    rest, is_clear = np.log(found[:, 1:] / found[:, :1]) - scores.T, found.min(1) > 1e-200
    assert rest[is_clear] - rest[is_clear][0] == pytest.approx(0, abs=1e-3)
    shares = reference.predict(model, frame[::2]).mean().to_numpy()
    assert shares == pytest.approx(np.full(classes, 1 / classes), abs=0.03)
