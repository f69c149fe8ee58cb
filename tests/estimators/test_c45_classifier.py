import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import AdaBoostClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from sqlfs.errors import DataError, OptionError
from sqlfs.estimators import C45Classifier

CLASSES = ["no"] * 4 + ["yes"] * 4


def halves(first, second, dtype=None):
    return pd.DataFrame({"v": pd.Series([first] * 4 + [second] * 4, dtype=dtype)})


@parametrize_with_checks([C45Classifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_feature_names_are_checked_as_scikit_learn_does():
    check_dataframe_column_names_consistency("C45Classifier", C45Classifier())


def test_a_weight_counts_as_copies_of_the_row(rng):
    X = pd.DataFrame({"a": rng.normal(size=200).round(1), "b": rng.choice(list("pqr"), 200)})
    y = (X.a + (X.b == "p") + rng.normal(size=200) > 0.5).to_numpy()
    weights = rng.integers(0, 5, 200)
    copied = C45Classifier().fit(X.loc[X.index.repeat(weights)], y.repeat(weights)).export_text()
    assert C45Classifier().fit(X, y, sample_weight=weights).export_text() == copied
    assert C45Classifier().fit(X, y).export_text() != copied


def test_boosting_can_pass_weights_that_sum_to_one(rng):
    X = rng.normal(size=(300, 4))
    y = X.sum(axis=1) > 0
    boosted = AdaBoostClassifier(C45Classifier(min_leaf=30), n_estimators=10, random_state=0)
    assert boosted.fit(X, y).score(X, y) > C45Classifier(min_leaf=30).fit(X, y).score(X, y)


@pytest.mark.parametrize("weights", [[1] * 7, [-1] + [1] * 7, [np.nan] * 8, [0] * 8])
def test_bad_weights_are_refused(weights):
    with pytest.raises(DataError, match="sample_weight"):
        C45Classifier().fit(halves(0, 1), CLASSES, sample_weight=weights)


def test_quinlans_weather_tree(data):
    frame = pd.read_csv(data / "known" / "weather.nominal.csv")
    model = C45Classifier().fit(frame.iloc[:, :-1], frame.iloc[:, -1])
    assert model.export_text().splitlines() == [
        "outlook = overcast: yes (4)",
        "outlook = rainy",
        "|   windy = False: yes (3)",
        "|   windy = True: no (2)",
        "outlook = sunny",
        "|   humidity = high: no (3)",
        "|   humidity = normal: yes (2)",
    ]
    assert (model.get_n_leaves(), model.get_n_nodes()) == (5, 8)


def test_a_mixed_frame_with_missing_values_gives_the_tree_of_j48(data):
    frame = pd.read_csv(data / "lanzi" / "crx.csv")
    classes = frame.pop("class")
    for X in (frame, frame.convert_dtypes(), frame.to_numpy(), frame.to_numpy().tolist()):
        model = C45Classifier().fit(X, classes)
        assert (model.get_n_leaves(), (model.predict(X) == classes).sum()) == (29, 626)


@pytest.mark.parametrize(
    ("first", "second", "dtype", "condition"),
    [
        ("a", "b", "string", "v = a"),
        ("a", "b", object, "v = a"),
        ("a", "b", pd.CategoricalDtype(["unused", "b", "a"]), "v = a"),
        (2, 10, "category", "v = 2"),
        (1, "b", object, "v = 1"),
        ([1], [2], object, "v = [1]"),
        (False, True, "boolean", "v = False"),
        (False, True, object, "v = False"),
        (1, 2, "Int64", "v <= 1"),
        (1, 2, "int64[pyarrow]", "v <= 1"),
        (1, 10**30, object, "v <= 1"),
        (0.5, np.inf, "Float64", "v <= 0.5"),
        (decimal.Decimal("0.5"), decimal.Decimal(2), object, "v <= 0.5"),
        ("2020-01-02", "2021-01-01", "datetime64[ns]", "v <= 2020-01-02 00:00:00"),
        ("1500-01-02", "9999-12-31", "datetime64[s]", "v <= 1500-01-02 00:00:00"),
        ("2020-01-02", "2021-01-01", "datetime64[us, Etc/GMT-1]", "v <= 2020-01-01 23:00:00"),
        (datetime.date(2020, 1, 2), datetime.date.max, object, "v <= 2020-01-02 00:00:00"),
        (datetime.date(2020, 1, 2), datetime.date.max, "date32[pyarrow]", "v <= 2020-01-02"),
        ("1h", "2h", "timedelta64[ns]", "v <= 0 days 01:00:00"),
    ],
)
def test_each_dtype_is_learnt_and_may_be_missing(first, second, dtype, condition):
    X = halves(first, second, dtype)
    model = C45Classifier().fit(X, CLASSES)
    assert model.export_text().startswith(condition)
    assert model.get_n_leaves() == 2
    with_gap = X.reindex([0, 7, 99])
    assert model.predict_proba(with_gap).tolist() == [[1, 0], [0, 1], [0.5, 0.5]]


def test_an_unseen_value_is_missing():
    X = pd.DataFrame({"a": list("ppppppppqqqqqqqq"), "b": list("uuuuvvvvuuuuvvvv")})
    model = C45Classifier().fit(X, [0] * 4 + [1] * 4 + [2] * 8)
    unseen, missing = model.predict_proba(pd.DataFrame({"a": ["new", None], "b": ["u", "u"]}))
    assert unseen.tolist() == missing.tolist() == [0.5, 0, 0.5]


def test_a_column_that_was_empty_may_hold_anything_later():
    model = C45Classifier().fit(halves(0, 1).assign(note=np.nan), CLASSES)
    assert model.predict(halves(0, 1).assign(note="text")).tolist() == CLASSES


def test_times_compare_across_units():
    model = C45Classifier().fit(halves("2020-01-01", "2021-01-01", "datetime64[s]"), CLASSES)
    assert model.predict(halves("2019-01-01", "2022-01-01", "datetime64[ns]")).tolist() == CLASSES


@pytest.mark.parametrize("nominal", [["v"], "v", [0], np.array([0])])
def test_integer_codes_can_be_nominal(nominal):
    X = pd.DataFrame({"v": [1, 2, 10] * 4})
    model = C45Classifier(nominal=nominal).fit(X, ["a", "b", "a"] * 4)
    assert model.export_text() == "v = 1: a (4)\nv = 2: b (4)\nv = 10: a (4)"
    assert model.predict(pd.DataFrame({"v": [2.0, np.nan]})).tolist() == ["b", "a"]


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_classes_are_sorted(dtype):
    model = C45Classifier().fit(halves(0, 1), pd.Series(CLASSES[::-1], dtype=dtype))
    assert model.classes_.tolist() == ["no", "yes"]
    assert model.predict(halves(0, 1)).tolist() == CLASSES[::-1]


def test_a_polars_frame_keeps_its_names():
    polars = pytest.importorskip("polars")
    X = polars.DataFrame({"size": [1.5, None] * 4, "word": ["a"] * 4 + ["b"] * 4})
    assert C45Classifier().fit(X, CLASSES).export_text() == "word = a: no (4)\nword = b: yes (4)"


def test_grid_search_over_a_pipeline():
    X = pd.concat([halves("a", "b")] * 2)
    grid = {"c45classifier__min_leaf": [50, 2]}
    search = GridSearchCV(make_pipeline(C45Classifier()), grid, cv=2).fit(X, CLASSES * 2)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nominal": ["V"]}, "Did you mean 'v'"),
        ({"nominal": [1]}, "from 0 to 0"),
        ({"nominal": [False]}, "names or positions"),
        ({"prune": "no"}, "True or False"),
        ({"min_leaf": 0}, "min_leaf"),
        ({"confidence": 1}, "confidence"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(OptionError, match=message):
        C45Classifier(**options).fit(halves(0, 1), CLASSES)


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
def test_a_row_without_a_class_is_refused(gap):
    with pytest.raises(DataError, match="no class"):
        C45Classifier().fit(halves(0, 1), [gap, *CLASSES[1:]])


def test_text_in_a_numeric_column_is_refused():
    model = C45Classifier().fit(halves(0, 1), CLASSES)
    with pytest.raises(DataError, match="'v' held numbers"):
        model.predict(halves("a", "b"))


@pytest.mark.parametrize("method", ["get_n_leaves", "get_n_nodes", "export_text"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(C45Classifier(), method)()


@given(st.integers(0, 2**32))
def test_row_order_and_the_dtype_of_text_change_nothing(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"word": rng.choice(["a", "b", "c", None], 60), "size": rng.random(60)})
    y = ((X["word"] == "a") ^ (X["size"] > 0.5) ^ (rng.random(60) < 0.1)).to_numpy()
    order = rng.permutation(60)
    model = C45Classifier().fit(X, y)
    other = C45Classifier().fit(X.astype({"word": "category"}).iloc[order], y[order])
    assert other.predict_proba(X) == pytest.approx(model.predict_proba(X))
