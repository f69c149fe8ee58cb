"""`sqlfs.select` and `sqlfs.rank` as scikit-learn feature selectors."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import _safe_indexing
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from sqlfs.api.rank import rank
from sqlfs.api.select import select
from sqlfs.errors import DataError
from sqlfs.estimators.frames import (
    column_names,
    column_places,
    read_array,
    read_classes,
    read_features,
)
from sqlfs.results import FeatureResult, Ranking, Selection

Columns = Sequence[str | int] | None


class _Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Hands X and y to a job as one frame, and the estimator's parameters as its keywords."""

    target_bins: int | None

    @abstractmethod
    def _run(self, frame: pd.DataFrame, target: str, **options: Any) -> FeatureResult: ...

    def fit(self, X: Any, y: Any) -> Self:
        """Select from the columns of an array or a frame, given each row's class."""
        frame = read_features(self, X, reset=True)
        names, options = column_names(self), self.get_params()
        frame.columns = pd.Index(names)
        for option in ("keep", "exclude", "nominal", "numeric"):
            places = column_places(self, option, options[option])
            options[option] = [names[place] for place in sorted(places)]
        target = _target_name(y, names)
        frame[target] = self._read_target(y, len(frame))
        if self.target_bins is None:
            options["nominal"].append(target)
        self.result_ = self._run(frame, target, **options)
        selected = set(self.result_.selected)
        self.support_ = np.array([name in selected for name in names])
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns: an array or, after `set_output`, a frame with X's dtypes."""
        places = self.get_support(indices=True)
        # scikit-learn's own transform first forces all columns into one dtype, and fails on dates.
        is_frame = isinstance(X, pd.DataFrame) or hasattr(X, "to_arrow")
        values = X if is_frame else read_array(self, X)
        validate_data(self, X, reset=False, skip_check_array=True)
        selected = _safe_indexing(values, places, axis=1)
        if isinstance(X, list | tuple):
            # Rows were read as objects; where only numbers are left, they become numbers again.
            selected = pd.DataFrame(selected).infer_objects().to_numpy()
        if _get_output_config("transform", self)["dense"] == "default":
            return np.asarray(selected)
        return selected

    def _read_target(self, y: Any, n_rows: int) -> NDArray[Any]:
        if self.target_bins is None or y is None:
            classes, labels = read_classes(self, y, n_rows)
            return classes[labels]
        numbers: NDArray[Any] = column_or_1d(y, dtype=np.float64, warn=True)
        if len(numbers) != n_rows:
            raise DataError(f"X has {n_rows} rows but y has {len(numbers)}. Pass one value a row.")
        return numbers

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _target_name(y: Any, features: list[str]) -> str:
    own = getattr(y, "name", None)
    name = own if own and isinstance(own, str) else "y"
    while name.casefold() in map(str.casefold, features):
        name += "_"
    return name


class InconsistencySelector(_Selector):
    """The fewest columns that describe the class as well as all of them do.

    X may hold text, dates and missing values. The parameters are those of `sqlfs.select`.

    Parameters
    ----------
    method : {"ga", "lanzi", "exact"}, default="ga"
        The search.
    screen : bool, default=True
        Whether to first drop the columns that tell no more than chance would.
    tolerance : float, default=None
        The allowed rise of the inconsistency rate: by default 0.001, or 0 without the screen.
    max_features : int, default=None
        A hard cap on the number of columns.
    discretize : {"auto", "mdl", "chimerge", "quantile", "none"}, default="auto"
        How numbers are binned for the search. `transform` returns them as they came.
    bins : int, default=None
        The number of quantile bins.
    class_weight : "balanced", default=None
        Lets every class count equally.
    keep, exclude, nominal, numeric : list of str or int, default=None
        Names or positions of columns to always select, leave out, or treat as labels or numbers.
    target_bins : int, default=None
        Cuts a numeric y into this many classes of equal size.
    time_limit : float, default=None
        Seconds after which the best subset so far is taken.
    threads : int, default=None
        How many threads DuckDB may use.
    memory_limit : str, default=None
        Such as "2GB".
    seed : int, default=0
        The seed of every random choice.

    Attributes
    ----------
    result_ : sqlfs.Selection
        Each column's fate, the warnings and the plots.
    support_ : ndarray of bool
        Which columns were selected.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had names.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "rain"] * 30, "day": ["mon", "tue", "wed"] * 20})
    >>> InconsistencySelector().fit(X, ["out", "in"] * 30).get_feature_names_out().tolist()
    ['sky']
    """

    def __init__(
        self,
        *,
        method: str = "ga",
        screen: bool = True,
        tolerance: float | None = None,
        max_features: int | None = None,
        discretize: str = "auto",
        bins: int | None = None,
        class_weight: str | None = None,
        keep: Columns = None,
        exclude: Columns = None,
        nominal: Columns = None,
        numeric: Columns = None,
        target_bins: int | None = None,
        time_limit: float | None = None,
        threads: int | None = None,
        memory_limit: str | None = None,
        seed: int = 0,
    ) -> None:
        self.method = method
        self.screen = screen
        self.tolerance = tolerance
        self.max_features = max_features
        self.discretize = discretize
        self.bins = bins
        self.class_weight = class_weight
        self.keep = keep
        self.exclude = exclude
        self.nominal = nominal
        self.numeric = numeric
        self.target_bins = target_bins
        self.time_limit = time_limit
        self.threads = threads
        self.memory_limit = memory_limit
        self.seed = seed

    def _run(self, frame: pd.DataFrame, target: str, **options: Any) -> Selection:
        return select(frame, target, **options)


class ContextualMeritSelector(_Selector):
    """The columns of the highest contextual merit.

    X may hold text, dates and missing values. The parameters are those of `sqlfs.rank`.

    Parameters
    ----------
    top : int, default=None
        How many columns to select. By default, those whose merit is beyond chance.
    raw : bool, default=False
        Whether to order by the published merit, uncorrected for chance.
    sample : int or "all", default=None
        How many rows look for neighbours.
    keep, exclude, nominal, numeric, target_bins, time_limit, threads, memory_limit, seed
        As for `InconsistencySelector`.

    Attributes
    ----------
    result_ : sqlfs.Ranking
        Each column's merit and rank, the warnings and the plot.
    scores_ : ndarray of float
        What the columns were ordered by, in the order of X; NaN for a skipped one.
    support_ : ndarray of bool
        Which columns were selected.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had names.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "rain"] * 30, "day": ["mon", "tue", "wed"] * 20})
    >>> ContextualMeritSelector(top=1).fit(X, ["out", "in"] * 30).get_support().tolist()
    [True, False]
    """

    def __init__(
        self,
        *,
        top: int | None = None,
        raw: bool = False,
        sample: int | str | None = None,
        keep: Columns = None,
        exclude: Columns = None,
        nominal: Columns = None,
        numeric: Columns = None,
        target_bins: int | None = None,
        time_limit: float | None = None,
        threads: int | None = None,
        memory_limit: str | None = None,
        seed: int = 0,
    ) -> None:
        self.top = top
        self.raw = raw
        self.sample = sample
        self.keep = keep
        self.exclude = exclude
        self.nominal = nominal
        self.numeric = numeric
        self.target_bins = target_bins
        self.time_limit = time_limit
        self.threads = threads
        self.memory_limit = memory_limit
        self.seed = seed

    @property
    def scores_(self) -> NDArray[np.float64]:
        check_is_fitted(self)
        scores = {c.name: c.merit if c.score is None else c.score for c in self.result_.columns}
        return np.array([scores[name] for name in column_names(self)], dtype=np.float64)

    def _run(self, frame: pd.DataFrame, target: str, **options: Any) -> Ranking:
        return rank(frame, target, **options)
