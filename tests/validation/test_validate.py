import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import sqlfs
from sqlfs.validation.significance import five_by_two_tests, mcnemar_test


def test_a_sufficient_selection_loses_nothing(clients):
    result = sqlfs.validate(clients, "risk")
    assert (result.all.accuracy, result.selected.accuracy, result.p_value) == (1, 1, 1)
    assert (result.all.features, result.selected.features) == (3, 2)
    assert result.majority_accuracy == pytest.approx((clients.risk == "high").mean())
    assert len(result.to_dict()["folds"]) == 10


def test_a_poor_selection_is_exposed(clients):
    result = sqlfs.validate(clients, "risk", features="branch")
    assert result.selected.accuracy < 0.75
    assert result.p_value < 0.01
    assert "no better than guessing" in result.verdict


@pytest.mark.parametrize("screen", [True, False])
def test_selection_never_sees_the_held_out_rows(rng, screen):
    frame = pd.DataFrame(rng.normal(size=(200, 100))).assign(y=[0, 1] * 100)
    assert sqlfs.validate(frame, "y", screen=screen).selected.accuracy == pytest.approx(
        0.5, abs=0.06
    )


def test_row_and_column_order_change_nothing(rng):
    frame = pd.DataFrame(rng.integers(0, 3, (3000, 4))).add_prefix("x")
    frame["y"] = frame.x0 + rng.integers(0, 3, 3000) > 2
    shuffled = frame.sample(frac=1, random_state=0)[["x1", "x0", "x3", "x2", "y"]]
    for max_rows in (400, 5000):
        first, second = (
            sqlfs.validate(f, "y", features="x0", max_rows=max_rows) for f in (frame, shuffled)
        )
        assert first.selected.accuracy == second.selected.accuracy
        assert first.sampled_rows == pytest.approx(min(max_rows, 3000), rel=0.1)
        assert any("a sample of" in each for each in first.warnings) == (max_rows < 3000)


def test_a_group_stays_together(rng):
    customers = pd.DataFrame({"customer": range(100), "height": rng.random(100), "y": [0, 1] * 50})
    visits = pd.concat([customers] * 12)
    assert (
        sqlfs.validate(visits, "y", features="height", exclude="customer").selected.accuracy > 0.8
    )
    assert sqlfs.validate(visits, "y", features="height", group="customer").selected.accuracy < 0.62


def test_a_split_by_time_never_trains_on_the_future(rng):
    frame = pd.DataFrame(
        {"day": pd.date_range("2020", periods=1000), "x": rng.integers(0, 2, 1000)}
    )
    frame["y"] = frame.x ^ (frame.index >= 500)
    result = sqlfs.validate(frame.sample(frac=1, random_state=0), "y", features="x", order_by="day")
    assert result.folds.query("variant == 'selected'").accuracy.tolist() == [0] * 5
    assert result.selected.f_p_value is None


def test_a_sweep_scores_each_top(clients):
    result = sqlfs.validate(clients, "risk", top=[2, 1], judge="linear")
    assert [(each.name, each.features) for each in result.sweep] == [("top 2", 2), ("top 1", 1)]
    assert result.sweep[0].accuracy == 1 > result.sweep[1].accuracy


def test_any_classifier_gets_text_and_missing_values_as_numbers(clients):
    clients["odd"] = np.tile([np.nan, np.inf, 1.0], 100)
    tree = sqlfs.validate(
        clients, "risk", features=["income", "owner"], classifier=DecisionTreeClassifier()
    )
    assert (tree.selected.accuracy, tree.selected.nodes) == (1, 5)
    linear = sqlfs.validate(
        clients, "risk", features=["income", "owner"], classifier=LogisticRegression()
    )
    assert (linear.selected.accuracy, linear.selected.nodes) == (1, None)


@pytest.mark.parametrize("method", ["ga", "merit"])
@pytest.mark.parametrize("rare", [["b"], ["b", "b", "c"]])
def test_tiny_classes_and_odd_columns_give_numbers(rng, method, rare):
    frame = pd.DataFrame(
        {"x": rng.choice([-np.inf, 1e308, 0, np.nan], 40), "same": 1, "empty": None}
    )
    result = sqlfs.validate(frame.assign(y=["a"] * (40 - len(rare)) + rare), "y", method=method)
    assert result.selected.accuracy == pytest.approx(1 - len(rare) / 40, abs=0.03)
    assert 0 <= result.p_value <= 1
    assert any("one row" in warning for warning in result.warnings)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": "owner", "method": "ga"}, "contradicts method='ga'"),
        ({"features": "owner", "screen": False}, "contradicts feature"),
        ({"top": 2, "method": "ga"}, "top contradicts"),
        ({"method": "merit", "discretize": "mdl"}, "contradicts method='merit'"),
        ({"group": "branch", "order_by": "client_id"}, "group contradicts order_by"),
        ({"group": "risk"}, "target and group"),
        ({"order_by": "income"}, "is text"),
        ({"group": "same"}, "too few different values"),
        ({"classifier": LogisticRegression}, "must be a scikit-learn classifier"),
    ],
)
def test_a_mistake_is_explained(clients, options, message):
    with pytest.raises(sqlfs.SqlfsError, match=message):
        sqlfs.validate(clients.assign(same=1), "risk", **options)


def test_the_significance_tests_follow_their_formulas():
    differences = [0.03, 0.01, 0.02, 0.02, -0.01, 0.03, 0.0, 0.02, 0.04, 0.0]
    variances = [0.0002, 0, 0.0008, 0.0002, 0.0008]
    t, f = 0.03 / np.sqrt(np.mean(variances)), 0.0048 / (2 * sum(variances))
    assert five_by_two_tests(differences) == pytest.approx(
        (2 * stats.t.sf(t, 5), stats.f.sf(f, 10, 5))
    )
    assert five_by_two_tests([0] * 10) == (1, 1)
    assert five_by_two_tests([0.1] * 10) == (0, 0)
    first = np.array([True] * 9 + [False] * 2)
    assert mcnemar_test(first, ~first) == pytest.approx(stats.binomtest(2, 11).pvalue)
    assert mcnemar_test(first, first) == 1
