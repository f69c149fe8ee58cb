"""C4.5 as a scikit-learn classifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sqlfs.arrays import Floats
from sqlfs.declaration import flag
from sqlfs.errors import DataError
from sqlfs.estimators.frames import (
    column_indexes,
    column_names,
    is_nominal,
    read_classes,
    read_features,
    read_weights,
)
from sqlfs.validation.c45 import grow_tree
from sqlfs.validation.c45.printing import number_text, tree_text

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Quinlan's C4.5 decision tree, with the defaults of Weka's J48.

    Text, categorical and boolean columns are nominal: a split has a branch for each value.
    Numbers, times and durations are cut at a threshold. A missing value, or a nominal value
    that `fit` never saw, goes down every branch in proportion.

    Parameters
    ----------
    min_leaf : float, default=2
        The number of rows that at least two branches of a split must get.
    confidence : float, default=0.25
        The level of the pessimistic errors, above 0 and at most 0.5. A lower one prunes more.
    prune : bool, default=True
        Whether to prune, with subtree raising.
    nominal : list of str or int, default=None
        Names or positions of columns that are nominal although they hold numbers.

    Attributes
    ----------
    classes_ : ndarray
        The classes in sorted order.
    tree_ : sqlfs.validation.c45.Tree
        The tree, over column positions and codes.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had names.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "sun", "rain", "rain", "rain"]})
    >>> model = C45Classifier().fit(X, ["out", "out", "out", "in", "in", "in"])
    >>> print(model.export_text())
    sky = rain: in (3)
    sky = sun: out (3)
    """

    min_leaf: float = 2
    confidence: float = 0.25
    prune: bool = True
    nominal: Sequence[str | int] | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the tree from an array or a frame, and each row's class.

        A row counts `sample_weight` times. Weights whose mean is below 1, as in boosting, are
        scaled to a mean of 1, since `min_leaf` and the pruning count rows.
        """
        frame = read_features(self, X, reset=True)
        self.classes_, labels = read_classes(self, y, len(frame))
        weights = read_weights(sample_weight, len(frame))
        frame, labels, weights = frame[weights > 0], labels[weights > 0], weights[weights > 0]
        present, labels = np.unique(labels, return_inverse=True)
        self.classes_ = self.classes_[present]
        forced = column_indexes(self, "nominal", self.nominal)
        self._codings = [
            _learn_coding(name, frame[index], index in forced)
            for index, name in enumerate(column_names(self))
        ]
        self.tree_ = grow_tree(
            self._encode(frame),
            labels,
            [coding.levels for coding in self._codings],
            weights=weights / min(weights.mean(), 1),
            prune=flag("prune", self.prune),
            min_leaf=self.min_leaf,
            confidence=self.confidence,
        )
        return self

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class, in the order of `classes_`."""
        values = self._read(X)
        return self.tree_.predict_proba(values)

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's most probable class, the first on ties."""
        values = self._read(X)
        return self.classes_[self.tree_.predict(values)]

    def get_n_leaves(self) -> int:
        """The number of leaves. As in J48, branches that no training row took count too."""
        check_is_fitted(self)
        return self.tree_.n_leaves

    def get_n_nodes(self) -> int:
        """The number of leaves and splits."""
        check_is_fitted(self)
        return self.tree_.n_nodes

    def export_text(self) -> str:
        """The tree, a line for each branch. A leaf shows its class and (training rows/errors)."""
        check_is_fitted(self)
        return tree_text(
            self.tree_,
            column_names(self),
            [str(name) for name in self.classes_],
            lambda column, value: self._codings[column].text(value),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "tree_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _read(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self._encode(read_features(self, X, reset=False))

    def _encode(self, frame: pd.DataFrame) -> Floats:
        encoded = [coding.encode(frame[index]) for index, coding in enumerate(self._codings)]
        return np.array(encoded).T


class _NominalCoding:
    """Each value as its position in sorted order."""

    def __init__(self, column: pd.Series) -> None:
        self.values = list(column.dropna().unique())
        try:
            self.values.sort()
        except TypeError:
            self.values.sort(key=lambda value: (str(value), type(value).__name__))
        self.codes = {value: code for code, value in enumerate(self.values)}
        self.levels = len(self.codes)

    def encode(self, column: pd.Series) -> Floats:
        indexes, values = column.factorize()
        # A missing value has the index -1, which picks the NaN at the end.
        codes = [*(self.codes.get(value, np.nan) for value in values), np.nan]
        return np.array(codes, dtype=np.float64).take(indexes)

    def text(self, code: float) -> str:
        value = self.values[int(code)]
        return number_text(value) if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class _OrderedCoding:
    """Numbers as they are; durations in seconds; times in seconds since 1970, UTC."""

    name: str
    holds: str
    levels: int = 0

    def encode(self, column: pd.Series) -> Floats:
        if column.isna().all():
            return np.full(len(column), np.nan)
        if _contents(column) != self.holds:
            raise DataError(
                f"Column {self.name!r} held {self.holds} in fit but now holds "
                f"{_contents(column)}. Convert it to {self.holds} first."
            )
        if self.holds == "times":
            column = pd.to_datetime(column, utc=True) - _EPOCH
        if self.holds != "numbers":
            column = column.dt.total_seconds()
        return column.to_numpy(dtype=np.float64, na_value=np.nan)

    def text(self, value: float) -> str:
        if self.holds == "numbers":
            return number_text(value)
        duration = np.timedelta64(round(value * 1e6), "us")
        if self.holds == "durations":
            return str(pd.Timedelta(duration))
        return str(_EPOCH.tz_localize(None) + duration)


def _contents(column: pd.Series) -> str:
    if is_nominal(column):
        return "nominal values"
    return {"M": "times", "m": "durations"}.get(column.dtype.kind, "numbers")


def _learn_coding(name: str, column: pd.Series, forced: bool) -> _NominalCoding | _OrderedCoding:
    # An empty column's dtype says nothing about what it may hold later.
    if forced or is_nominal(column) or column.isna().all():
        return _NominalCoding(column)
    return _OrderedCoding(name, _contents(column))
