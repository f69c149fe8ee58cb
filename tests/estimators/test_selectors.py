import doctest
import inspect

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import sqlfs
from sqlfs.estimators import (
    C45Classifier,
    ContextualMeritSelector,
    InconsistencySelector,
    selectors,
)

ROW = np.arange(120)
X = pd.DataFrame(
    {
        "noise": ROW % 5 / 2,
        "colour": pd.Categorical(np.where(ROW % 2, "red", None)),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW % 7, unit="D"),
        "y": pd.array([[1, 2, None][each % 3] for each in ROW], dtype="Int8"),
    }
).set_axis(ROW[::-1] * 10)
Y = pd.Series(np.where((ROW % 2 == 1) & (ROW % 3 > 0), "bad", "good"))

both = pytest.mark.parametrize(
    "make",
    [InconsistencySelector, lambda **options: ContextualMeritSelector(top=2, **options)],
    ids=["inconsistency", "merit"],
)


@parametrize_with_checks([InconsistencySelector(threads=1), ContextualMeritSelector(threads=1)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_docstring_examples():
    outcome = doctest.testmod(selectors)
    assert outcome.attempted and not outcome.failed


@pytest.mark.parametrize(
    ("selector", "job"),
    [(InconsistencySelector, sqlfs.select), (ContextualMeritSelector, sqlfs.rank)],
)
def test_the_parameters_mirror_the_jobs_keywords(selector, job):
    parameters = inspect.signature(job).parameters.values()
    keywords = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    assert keywords.items() <= selector().get_params().items()


@both
def test_a_mixed_frame_keeps_its_names_dtypes_and_index(make):
    selector = make().fit(X, Y)
    assert selector.get_feature_names_out().tolist() == ["colour", "y"]
    assert sorted(selector.result_.selected) == ["colour", "y"]
    assert selector.result_.target == "y_"
    assert selector.transform(X)[1].tolist() == ["red", 2]
    kept = selector.set_output(transform="pandas").transform(X)
    pd.testing.assert_frame_equal(kept, X[["colour", "y"]])
    with pytest.raises(ValueError, match="feature names should match"):
        selector.transform(X.iloc[:, ::-1])


def test_polars_in_and_out():
    frame = pl.from_pandas(X)
    kept = InconsistencySelector().set_output(transform="polars").fit_transform(frame, Y)
    assert kept.equals(frame["colour", "y"]) and kept.schema == frame["colour", "y"].schema


def test_rows_as_lists_and_columns_by_position():
    rows = X.astype(object).to_numpy().tolist()
    selector = InconsistencySelector(keep=[0], exclude=["x3"]).fit(rows, Y)
    assert selector.get_feature_names_out().tolist() == ["x0", "x1"]
    assert selector.transform(rows)[1].tolist() == [0.5, "red"]
    with pytest.raises(sqlfs.OptionError, match="Did you mean 'colour'"):
        InconsistencySelector(keep="color").fit(X, Y)


def test_a_numeric_target_needs_bins():
    amounts = ROW % 2 * 100 + ROW / 1000
    with pytest.raises(ValueError, match="continuous"):
        InconsistencySelector().fit(X, amounts)
    assert InconsistencySelector(target_bins=2).fit(X, amounts).result_.selected == ["colour"]


def test_nothing_selected_gives_no_columns():
    selector = InconsistencySelector().fit(X[["noise"]], Y)
    assert selector.transform(X[["noise"]]).shape == (120, 0)
    assert selector.set_output(transform="pandas").transform(X[["noise"]]).shape == (120, 0)


def test_scores_are_in_the_order_of_x():
    with pytest.raises(NotFittedError):
        _ = ContextualMeritSelector().scores_
    selector = ContextualMeritSelector(exclude="day").fit(X, Y)
    by_name = selector.result_.features.set_index("name")["score"]
    np.testing.assert_array_equal(selector.scores_, by_name[X.columns])
    assert np.isnan(selector.scores_).tolist() == [False, False, True, False]


@pytest.mark.parametrize(
    ("selector", "size"),
    [(InconsistencySelector, "max_features"), (ContextualMeritSelector, "top")],
)
def test_a_grid_search_finds_that_both_columns_are_needed(selector, size):
    filled = X.assign(colour=X["colour"].astype(object).fillna("blue"), y=X["y"].fillna(3))
    pipeline = Pipeline([("select", selector()), ("tree", C45Classifier())])
    search = GridSearchCV(pipeline, {f"select__{size}": [1, 2]}, cv=2, error_score="raise")
    search.fit(filled, Y)
    assert (search.best_params_, search.best_score_) == ({f"select__{size}": 2}, 1)
