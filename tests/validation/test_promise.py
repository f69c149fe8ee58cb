"""With a judge, the user's kind of model makes the cut, and keeps its promise."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import PolynomialFeatures

import sqlfs
import sqlfs.validation.trials
from sqlfs.estimators import InconsistencySelector
from sqlfs.progress import OutOfTimeError
from tests.search.test_forward_selection import by_name, normal, toss
from tests.search.test_keys_of_all_rows import select_kind


def fading(rng, rows):
    frame = normal(rng, rows, 10)
    return frame.assign(y=toss(rng, frame.iloc[:, :5] @ [1.2, 1, 0.4, 0.4, 0.4]))


def with_a_product(rng):
    return normal(rng, 3000, 6).assign(y=lambda f: rng.normal(1.5 * f.x0 + f.x1 * f.x2))


def test_a_linear_judge_needs_no_factor_of_a_product_and_boosting_does(rng):
    frame = with_a_product(rng)
    result = sqlfs.select(frame, "y", judge="linear")
    assert (result.selected, result.promise_kept, result.warnings) == (["x0"], True, [])
    assert "the judge keeps its promise without it" in by_name(result)["x1"].reason
    assert {each.name for each in result.model.slopes} == {"x0"}
    assert sqlfs.select(frame, "y", judge="boosting").selected == ["x0", "x1", "x2"]


@pytest.mark.parametrize(("amount", "size"), [(0.4, 0), (0.06, 2), (0.004, 5)])
def test_the_selection_is_the_shortest_that_keeps_a_promise_in_auc(rng, amount, size):
    result = sqlfs.select(fading(rng, 8000), "y", judge="linear", max_loss={"auc": amount})
    assert result.selected == [f"x{at}" for at in range(size)]
    assert result.judge_all - result.judge_selected < result.judge_loss_high <= amount
    fresh = fading(rng, 50_000)
    score = fresh.iloc[:, :size] @ np.array([1.2, 1, 0.4, 0.4, 0.4])[:size]
    assert result.judge_selected == pytest.approx(roc_auc_score(fresh.y, score), abs=0.015)


def test_every_one_of_several_promises_holds(rng):
    promises = {"auc": 0.06, "d2": 0.005}
    result = sqlfs.select(fading(rng, 8000), "y", judge="linear", max_loss=promises)
    assert (len(result.selected), result.judge_metric) == (5, "d2")


def test_a_higher_absolute_error_is_a_loss(rng):
    frame = normal(rng, 3000, 4).assign(y=lambda f: rng.normal(100 * f.x0 + 50 * f.x1, 100))
    loose, tight = (sqlfs.select(frame, "y", judge="linear", max_loss={"mae": x}) for x in (15, 3))
    assert (loose.selected, tight.selected) == (["x0"], ["x0", "x1"])
    assert loose.judge_selected - loose.judge_all == pytest.approx(80 * (1.25**0.5 - 1), abs=2.5)


def test_rows_that_are_too_few_say_what_they_can_show(rng):
    frame = normal(rng, 300, 8).assign(y=lambda f: toss(rng, 2 * f.x0))
    result = sqlfs.select(frame, "y", judge="linear", max_loss={"accuracy": 0.001})
    assert len(result.selected) > 1 and result.promise_kept
    assert "too few to show that 1 column would" in result.warnings[0]
    assert "at most" in result.warnings[0]


def test_a_limit_that_breaks_the_promise_is_named(rng):
    options = {"judge": "linear", "max_loss": {"auc": 0.004}, "max_features": 2}
    result = sqlfs.select(fading(rng, 4000), "y", **options)
    assert (result.selected, result.promise_kept) == (["x0", "x1"], False)
    assert "could not be kept with any columns within max_features" in result.warnings[0]


def test_a_family_and_a_kept_column_stay_whole(rng):
    options = {"judge": "linear", "max_loss": {"auc": 0.4}}
    assert sqlfs.select(fading(rng, 2000), "y", keep="x9", **options).selected == ["x9"]
    options["max_loss"] = {"auc": 0.1}
    assert sqlfs.select(fading(rng, 4000), "y", family="x[01]", **options).selected == ["x0", "x1"]


class Wavy(RegressorMixin, BaseEstimator):
    """It knows a wave that is too fine for any bins."""

    def fit(self, x, y):
        self.model_ = LinearRegression().fit(np.c_[x, np.sin(40 * x)], y)
        return self

    def predict(self, x):
        return self.model_.predict(np.c_[x, np.sin(40 * x)])


def test_a_column_in_which_only_the_judge_finds_something_comes_forward_and_a_twin_does_not(rng):
    frame = normal(rng, 3000, 20).assign(x1=lambda f: f.x0 + f.x1 / 20)
    frame["y"] = rng.normal(frame.x0 + np.sin(40 * frame.x13))
    assert sqlfs.select(frame, "y").selected == ["x0"]
    result = sqlfs.select(frame, "y", classifier=Wavy())
    assert result.selected == ["x0", "x13"] and result.promise.startswith("Your model")
    assert "the judge finds something in it" in by_name(result)["x13"].reason


def test_columns_are_not_judged_on_the_rows_that_chose_them(rng):
    frame = normal(rng, 5300, 150)
    frame["y"] = rng.normal(frame.iloc[:, :100].sum(axis=1) / 6)
    result = sqlfs.select(frame[:300], "y", judge="linear", max_features=25)
    seen, fresh = frame[:300][result.selected], frame[300:][result.selected]
    truth = LinearRegression().fit(seen, frame.y[:300]).score(fresh, frame.y[300:])
    assert result.judge_selected == pytest.approx(truth, abs=0.15)


def test_noise_gets_no_columns_from_a_judge_that_cannot_beat_guessing(rng):
    frame = normal(rng, 1000, 8).assign(y=rng.normal(size=1000))
    assert sqlfs.select(frame, "y", judge="boosting").selected == []


@pytest.mark.parametrize("kind", ["three classes", "counts", "survival"])
@pytest.mark.parametrize("role", ["weight", "group", "order_by"])
def test_every_kind_of_target_and_row_has_a_judge(rng, kind, role):
    frame = normal(rng, 2000, 4).assign(other=rng.integers(1, 300, 2000))
    score = 0.8 * frame.x0 + 0.6 * frame.x1
    result = select_kind(rng, kind, frame, score, judge="linear", **{role: "other"})
    assert result.selected == ["x0", "x1"] and result.promise_kept


def test_a_judge_on_a_sample_does_not_drop_a_key_of_all_rows(rng, small_samples):
    frame = normal(rng, 60_000, 2).assign(key=rng.integers(0, 6000, 60_000))
    frame["y"] = rng.normal(frame.x0 + rng.normal(size=6000)[frame.key])
    result = sqlfs.select(frame, "y", judge="linear")
    assert result.selected == ["x0", "key"] and "on a sample of" in result.promise


def test_a_judge_that_is_cut_short_promises_nothing(rng, monkeypatch):
    def out_of_time(*_):
        raise OutOfTimeError

    monkeypatch.setattr(sqlfs.validation.trials, "try_columns", out_of_time)
    result = sqlfs.select(with_a_product(rng), "y", judge="linear")
    assert (result.stopped, result.promise, result.promise_kept) == ("time limit", None, False)
    assert len(result.selected) == 3 and "nothing is promised" in result.warnings[-1]


def test_a_promise_is_stored_and_said(bank):
    result = sqlfs.select(bank, "risk", judge="c45", max_loss={"accuracy": 0.05})
    shown = sqlfs.show(bank)
    assert shown.to_dict() == result.to_dict() and shown.options["judge"] == "c45"
    assert (
        sqlfs.summarize(shown).notes[0].startswith("A C4.5 decision tree has a held-out accuracy")
    )


def test_the_estimator_takes_its_own_judge(rng):
    from sklearn.pipeline import make_pipeline

    frame = with_a_product(rng)
    judges = LinearRegression(), make_pipeline(PolynomialFeatures(), LinearRegression())
    selectors = (InconsistencySelector(classifier=each) for each in judges)
    assert [own.fit(frame.iloc[:, :-1], frame.y).support_.sum() for own in selectors] == [1, 3]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_loss": {"f1": 0.1}}, "'f1' is no metric"),
        ({"max_loss": {"auc": 0.1}}, "regression has no auc"),
        ({"max_loss": {"d2": 0.1}, "retain": 0.9}, "contradicts retain"),
        ({"judge": "linear", "method": "lanzi"}, "goes by the rate"),
        ({"judge": "c45"}, "predicts classes"),
    ],
)
def test_a_promise_that_has_no_meaning_is_refused(rng, options, words):
    with pytest.raises(sqlfs.OptionError, match=words):
        sqlfs.select(with_a_product(rng), "y", **options)


def test_validate_bounds_the_difference_in_auc_and_names_its_own_sample(rng):
    frame = fading(rng, 6000)
    result = sqlfs.validate(frame, "y", features=["x0", "x1"], judge="linear")
    ours, gap = result.selected, result.selected.auc - result.all.auc
    assert -0.05 < ours.auc_difference_low < gap < ours.auc_difference_high < -0.01
    small = sqlfs.validate(frame, "y", features=["x0", "x1"], judge="linear", max_rows=60)
    assert small.verdict.startswith(f"A sample of {small.sampled_rows} of the 6,000 rows is too")
