"""scikit-learn's input checks, for tables that mix numbers, text, dates and missing values."""

from collections.abc import Hashable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d, validate_data

from sqlfs.declaration import as_tuple
from sqlfs.errors import DataError, OptionError, suggest

_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_TIME_OBJECTS = {"date", "datetime", "datetime64"}
_DURATION_OBJECTS = {"timedelta", "timedelta64"}


def read_features(estimator: Any, X: Any, *, reset: bool) -> pd.DataFrame:
    """X as a frame whose columns and rows are labelled by position.

    With `reset`, as in `fit`, this sets the estimator's `n_features_in_` and `feature_names_in_`;
    without, it checks X against them. Columns of Python objects get the dtype of their contents.
    """
    frame = as_pandas(X) if hasattr(X, "columns") else pd.DataFrame(_read_array(estimator, X))
    if 0 in frame.shape:
        raise DataError(f"X has the shape {frame.shape}. Pass at least one row and one column.")
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    frame = frame.reset_index(drop=True).set_axis(range(frame.shape[1]), axis=1)
    for index, dtype in enumerate(frame.dtypes):
        if dtype.kind in "Oc" or isinstance(dtype, pd.SparseDtype):
            frame[index] = _typed(frame[index])
    return frame


def as_pandas(X: Any) -> pd.DataFrame:
    """A pandas, Polars or Arrow table, each of whose columns keeps a type of its own."""
    if hasattr(X, "get_columns"):
        # Polars' own to_pandas needs pyarrow.
        return pd.DataFrame({column.name: as_column(column) for column in X.get_columns()})
    if hasattr(X, "num_columns"):
        return pd.DataFrame(X.to_pandas(integer_object_nulls=True))
    return pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)


def as_column(values: Any) -> Any:
    """A Polars series as an array. Its integers stay whole beside a null, which floats do not."""
    if not hasattr(values, "has_nulls"):
        return values
    if values.dtype.is_integer() and values.has_nulls():
        return pd.arrays.IntegerArray(values.fill_null(0).to_numpy(), values.is_null().to_numpy())
    return values.to_numpy()


def as_array(frame: pd.DataFrame) -> NDArray[Any]:
    """With NaN for every missing value, since scikit-learn does not know pd.NA or NaT."""
    values = frame.to_numpy()
    if values.dtype != object:
        return values
    return pd.DataFrame(np.where(pd.isna(values), np.nan, values)).infer_objects().to_numpy()


def read_classes(estimator: Any, y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The classes in sorted order, and each row's index among them."""
    if y is None:
        raise DataError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None."
        )
    # NumPy would turn the NaN in a list of texts into the text "nan".
    if np.any(pd.isna(np.asarray(y, dtype=object))):
        raise DataError("Input y contains NaN or None. Drop the rows that have no class.")
    if isinstance(y, pd.Series):
        y = y.astype(object).infer_objects().to_numpy()
    labels = column_or_1d(y, warn=True)
    if len(labels) != n_rows:
        raise DataError(f"X has {n_rows} rows but y has {len(labels)}. Pass one class a row.")
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise DataError("Input y contains infinity. Pass classes, not measurements.")
    check_classification_targets(labels)
    return np.unique(labels, return_inverse=True)


def read_target(estimator: Any, y: Any, n_rows: int, as_classes: bool) -> NDArray[Any]:
    """Numbers as they are, for the job to decide whether they are classes. All else as text."""
    if y is not None and not as_classes and getattr(y, "dtype", None) != "category":
        values = _typed(pd.Series(column_or_1d(np.asarray(y, dtype=object), warn=True)))
        if not is_nominal(values):
            if not np.isfinite(values.to_numpy(np.float64, na_value=np.nan)).all():
                raise DataError("Input y contains NaN or infinity. Drop those rows.")
            return values.to_numpy()
        y = values
    classes, labels = read_classes(estimator, y, n_rows)
    return classes.astype(str)[labels]


def split_events(y: Any, event: Any) -> tuple[Any, Any]:
    """The times and events of a structured array, as scikit-survival has it; or as given."""
    if not (isinstance(y, np.ndarray) and y.dtype.names):
        return y, event
    if event is not None:
        raise OptionError("event contradicts a structured y, which holds the events. Drop one.")
    names = sorted(y.dtype.names, key=lambda name: y[name].dtype == bool)
    if [y[name].dtype == bool for name in names] != [False, True]:
        raise DataError(
            f"A structured y needs two fields, a boolean for the event and a time, not {y.dtype}."
        )
    return pd.Series(y[names[0]], name=names[0]), y[names[1]]


def read_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    weights = np.asarray(np.ones(n_rows) if sample_weight is None else sample_weight, np.float64)
    if weights.shape != (n_rows,) or not np.all(np.isfinite(weights) & (weights >= 0)):
        raise DataError(f"sample_weight must be {n_rows} numbers, none negative or missing.")
    if not weights.any():
        raise DataError("Every sample_weight is zero. At least one must be above zero.")
    return weights


def column_names(estimator: Any) -> list[str]:
    """A fitted estimator's feature names, or scikit-learn's stand-ins x0, x1, ..."""
    if hasattr(estimator, "feature_names_in_"):
        return list(estimator.feature_names_in_)
    return [f"x{index}" for index in range(estimator.n_features_in_)]


def column_indexes(estimator: Any, option: str, columns: Any) -> list[int]:
    """The positions of the columns that an option gives by name or by position."""
    names = column_names(estimator)
    indexes, positions = set(), range(len(names))
    for column in () if columns is None else as_tuple(columns):
        if isinstance(column, str):
            if column not in names:
                raise OptionError(f"{option} names no column: {column!r}. {suggest(column, names)}")
            indexes.add(names.index(column))
        elif isinstance(column, Integral) and not isinstance(column, bool) and column in positions:
            indexes.add(int(column))
        else:
            raise OptionError(
                f"{option} takes column names or positions from 0 to {len(names) - 1}, "
                f"not {column!r}."
            )
    return sorted(indexes)


def is_nominal(column: pd.Series) -> bool:
    """Whether a column from `read_features` holds anything but numbers, times or durations."""
    return isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind not in "iufMm"


def _read_array(estimator: Any, X: Any) -> Any:
    # One text in a list of rows would make NumPy turn every number into text.
    dtype = object if isinstance(X, list | tuple) else None
    dense = X.toarray() if hasattr(X, "toarray") else X
    return check_array(
        dense, dtype=dtype, ensure_all_finite=False, estimator=estimator, input_name="X"
    )


def _typed(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "c":
        raise DataError("Complex data not supported. Pass the two parts as two columns.")
    if isinstance(column.dtype, pd.SparseDtype):
        return _typed(pd.Series(np.asarray(column)))
    if not types.is_object_dtype(column):
        return column
    column = column.where(column.notna(), None)
    contents = types.infer_dtype(column, skipna=True)
    if contents in _NUMBER_OBJECTS:
        # Whole numbers stay whole where they fit: long codes would merge as floats.
        if contents == "integer":
            low, high = column.dropna().min(), column.dropna().max()
            for dtype, least in ((pd.Int64Dtype(), -(2**63)), (pd.UInt64Dtype(), 0)):
                if least <= low and high < least + 2**64:
                    return column.astype(dtype)
        return column.astype("float64")
    if contents in _TIME_OBJECTS:
        return pd.to_datetime(column, utc=True).dt.tz_localize(None)
    if contents in _DURATION_OBJECTS:
        return pd.to_timedelta(column)
    if contents.startswith("mixed") or contents == "unknown-array":
        return column.map(lambda value: value if isinstance(value, Hashable) else str(value))
    return column
