import inspect
from functools import partial
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import sqlfs
from sqlfs.estimators import (
    C45Classifier,
    ContextualMeritSelector,
    GainSelector,
    InconsistencySelector,
)
from sqlfs.progress import Progress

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
AMOUNTS = ROW % 2 * 100 + ROW / 1000

every = pytest.mark.parametrize(
    "make",
    [InconsistencySelector, partial(GainSelector, top=2), partial(ContextualMeritSelector, top=2)],
    ids=["inconsistency", "gain", "merit"],
)


@parametrize_with_checks(
    [InconsistencySelector(threads=1), GainSelector(threads=1), ContextualMeritSelector(threads=1)]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("selector", "job"),
    [
        (InconsistencySelector, sqlfs.select),
        (GainSelector, sqlfs.rank),
        (ContextualMeritSelector, sqlfs.rank),
    ],
)
def test_the_parameters_mirror_the_jobs_keywords(selector, job):
    defaults = {name: each.default for name, each in inspect.signature(job).parameters.items()}
    parameters = selector().get_params()
    assert parameters.items() <= defaults.items()
    assert {"keep", "nominal", "seed", "threads", "time_limit"} <= parameters.keys()
    assert not {"table", "results", "delimiter", "target"} & parameters.keys()
    assert inspect.signature(selector).parameters.keys() == parameters.keys()
    assert all(f"\n{name} : " in selector.__doc__ for name in parameters)
    assert clone(selector(keep=["a"], seed=4)).get_params() == parameters | {
        "keep": ["a"],
        "seed": 4,
    }
    with pytest.raises(TypeError, match="sed"):
        selector(sed=4)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_a_frame_of_numbers_keeps_its_types_so_a_row_number_is_skipped(convert, rng):
    y = np.arange(600) >= 300
    numbers = pd.DataFrame({"k": np.arange(600), "signal": (y ^ (rng.random(600) < 0.2)) * 1.5})
    selector = InconsistencySelector().fit(convert(numbers), y)
    assert selector.get_support().tolist() == [False, True]
    np.testing.assert_array_equal(selector.transform(convert(numbers)), numbers[["signal"]])


@every
def test_ctrl_c_raises_and_leaves_the_selector_unfitted(make, monkeypatch):
    def interrupt(self):
        """Every search asks for the time that is left before it measures."""
        raise KeyboardInterrupt

    selector = make().fit(X, Y)
    monkeypatch.setattr(Progress, "seconds_left", property(interrupt))
    with pytest.raises(KeyboardInterrupt):
        selector.fit(X, Y)
    with pytest.raises(NotFittedError):
        selector.transform(X)


@every
def test_a_leak_is_a_python_warning(make):
    with pytest.warns(sqlfs.SqlfsWarning, match="'afterwards'"):
        make().fit(X.assign(afterwards=Y.to_numpy()), Y)


@pytest.mark.parametrize("selector", [InconsistencySelector, ContextualMeritSelector])
def test_an_empty_selection_is_a_python_warning(selector, rng):
    with pytest.warns(sqlfs.SqlfsWarning):
        assert not selector().fit(rng.normal(size=(120, 2)), Y).support_.any()


@pytest.mark.parametrize("dtype", ["Float64", "Int8", "boolean", "int64[pyarrow]", "string"])
def test_nullable_columns_pass_on_to_an_imputer(dtype):
    flags = pd.DataFrame({"a": ROW % 2, "b": ROW // 2 % 2}).astype(dtype)
    flags.iloc[::9, 0] = pd.NA
    passed = InconsistencySelector(keep=["a", "b"]).fit_transform(flags, Y)
    assert (passed.dtype == object) == (dtype in ("string", "boolean"))
    assert not pd.isna(SimpleImputer(strategy="most_frequent").fit_transform(passed)).any()


@every
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.coo_array])
def test_sparse_input_gives_the_dense_answer_and_stays_sparse(make, container):
    dense = np.column_stack([ROW % 5 == 0, ROW % 2, ROW % 3 > 0]).astype(float)
    kept = make().fit_transform(container(dense), Y)
    assert sparse.issparse(kept)
    np.testing.assert_array_equal(kept.toarray(), dense[:, 1:])


@every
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


@pytest.mark.parametrize("selector", [InconsistencySelector, GainSelector])
@pytest.mark.parametrize(
    ("y", "options", "task"),
    [
        (AMOUNTS, {}, "regression"),
        (list(AMOUNTS), {}, "regression"),
        (pl.Series(AMOUNTS), {}, "regression"),
        (pd.Series(AMOUNTS * 1000).round().astype("Int64"), {}, "regression"),
        (AMOUNTS, {"target_bins": 2}, "classification"),
        (ROW % 2, {}, "classification"),
        (ROW % 2, {"task": "regression"}, "regression"),
        (ROW % 2, {"task": "classification"}, "classification"),
        (pd.Series(ROW % 2, dtype="category"), {}, "classification"),
    ],
)
def test_the_task_follows_the_target_unless_it_is_given(selector, y, options, task):
    result = selector(**options).fit(X, y).result_
    assert (result.task, result.selected) == (task, ["colour"])


@pytest.mark.parametrize("selector", [InconsistencySelector, GainSelector])
def test_weights_decide_which_rows_matter(selector, rng):
    flags, early = rng.integers(0, 2, (1000, 2)), np.arange(1000) < 500
    y = np.where(early, flags[:, 0], flags[:, 1]) ^ (rng.random(1000) < 0.1)
    for weights, wanted in [(early * 0.01, [True, False]), (~early * 1e4, [False, True])]:
        assert selector().fit(flags, y, sample_weight=weights).support_.tolist() == wanted
    in_x = selector(weight=2).fit(np.column_stack([flags, early]), y)
    assert in_x.support_.tolist() == [True, False, False]
    with pytest.raises(sqlfs.OptionError, match="sample_weight contradicts weight"):
        selector(weight=1).fit(flags, y, sample_weight=early)


@pytest.mark.parametrize("selector", [InconsistencySelector, GainSelector])
def test_the_rows_of_one_subject_are_one_piece_of_evidence(selector, rng):
    subject = np.arange(1200) // 40
    traits = rng.normal(size=(30, 4))[subject] + rng.normal(0, 0.05, (1200, 4))
    y = rng.permutation(30)[subject] % 2
    assert selector().fit(traits, y).support_.any()
    by_subject = pd.Series(subject, index=np.arange(1200)[::-1] * 2).astype(str)
    assert not selector().fit(traits, y, groups=by_subject).support_.any()
    with pytest.raises(sqlfs.DataError, match="groups has 5"):
        selector().fit(traits, y, groups=subject[:5])


def test_the_ranking_is_in_the_order_of_x():
    ranking = GainSelector(exclude="day").fit(X, Y).ranking_
    assert (ranking[0], ranking[2], sorted(ranking)) == (3, 4, [1, 2, 3, 4])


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


@pytest.mark.filterwarnings("ignore:.*gives the class away")
@pytest.mark.parametrize("convert", [pl.DataFrame, pl.DataFrame.to_arrow])
@pytest.mark.parametrize(("first", "dtype"), [(-(2**62), pl.Int64), (2**63, pl.UInt64)])
def test_long_codes_beside_a_null_stay_apart(convert, first, dtype):
    codes = [first, first + 1, None] * 40
    frame, y = convert(pl.DataFrame({"code": codes}, {"code": dtype})), ["a", "b", "b"] * 40
    selector = InconsistencySelector(nominal=["code"]).set_output(transform="pandas").fit(frame, y)
    assert selector.result_.inconsistent_rows == 0
    assert selector.transform(frame)["code"].tolist()[:2] == codes[:2]


def test_long_codes_of_groups_beside_a_null_stay_apart():
    codes = [2**62 + row // 3 for row in range(1, len(X))]
    with mock.patch.object(InconsistencySelector, "_job", wraps=InconsistencySelector._job) as job:
        InconsistencySelector().fit(X, Y, groups=pl.Series([None, *codes]))
    assert job.call_args.args[0]["groups"].dropna().tolist() == codes
