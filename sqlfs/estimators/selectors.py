"""`sqlfs.select` and `sqlfs.rank` as scikit-learn feature selectors."""

import inspect
import warnings
from collections.abc import Callable
from dataclasses import make_dataclass
from functools import partial
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sqlfs.api.rank import rank
from sqlfs.api.select import select
from sqlfs.declaration import Option, Options, Several, parameters_section
from sqlfs.engines.table import unused_name
from sqlfs.errors import DataError, OptionError, SqlfsWarning
from sqlfs.estimators.frames import (
    as_array,
    as_column,
    as_pandas,
    column_indexes,
    column_names,
    read_features,
    read_target,
    read_weights,
    split_events,
)
from sqlfs.options import ColumnOptions, EngineOptions, JobOptions, RankOptions, SelectOptions
from sqlfs.progress import INTERRUPTED
from sqlfs.results import FeatureResult

_ATTRIBUTES = """
Attributes
----------
result_ : sqlfs.Selection or sqlfs.Ranking
    Each column's fate, the warnings and the plots.
support_ : ndarray of bool
    Which columns were selected.
n_features_in_ : int
    The number of columns seen in `fit`.
feature_names_in_ : ndarray of str
    Their names, if X had names."""


class _Selector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Hands X and y to a job as one frame, and the estimator's parameters as its options."""

    _declared: ClassVar[dict[str, tuple[inspect.Parameter, Option]]]
    _job: ClassVar[Callable[..., FeatureResult]]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        exposure: Any = None,
        event: Any = None,
    ) -> Self:
        """Select from the columns of an array or a frame, given each row's class or number.

        `sample_weight` says how much each row matters, on any scale. Rows with the same value
        in `groups` are not independent, and are held out together. With `exposure`, y is a count
        over that much time or size. With `event`, y is a time, censored where that is false; or
        y holds both, as a structured array of scikit-survival.
        """
        self.__dict__.pop("support_", None)
        frame = read_features(self, X, reset=True)
        names, options = column_names(self), {name: getattr(self, name) for name in self._declared}
        frame.columns = pd.Index(names)
        for name, (_, option) in self._declared.items():
            if option.metavar == "COL" and options[name] is not None:
                given = [names[index] for index in column_indexes(self, name, options[name])]
                if not isinstance(option.check, Several) and len(given) != 1:
                    raise OptionError(f"{name} takes one column, not {options[name]!r}.")
                options[name] = given if isinstance(option.check, Several) else given[0]
        as_classes = self.task == "classification" and self.target_bins is None
        y, event = split_events(y, event)
        labels = read_target(self, y, len(frame), as_classes)
        target = _append(frame, getattr(y, "name", None), labels)
        if not pd.api.types.is_numeric_dtype(frame[target]):
            options["nominal"] = [*(options["nominal"] or ()), target]
        weights = None if sample_weight is None else read_weights(sample_weight, len(frame))
        given_apart = [
            ("weight", "sample_weight", weights),
            ("group", "groups", groups),
            ("exposure", "exposure", exposure),
            ("event", "event", event),
        ]
        for name, argument, values in given_apart:
            if values is not None:
                if options.get(name) is not None:
                    said = f"The {name} given to fit" if argument == name else argument
                    raise OptionError(f"{said} contradicts {name}. Drop one.")
                options[name] = _append(frame, argument, values)
        result = type(self)._job(frame, target, **options)
        # After Ctrl-C a job returns its best so far, and a grid search would just carry on.
        if result.stopped == INTERRUPTED:
            raise KeyboardInterrupt
        self.result_, self.support_ = result, np.isin(names, result.selected)
        for warning in result.warnings:
            warnings.warn(warning, SqlfsWarning, stacklevel=2)
        return self

    def transform(self, X: Any) -> Any:
        """The selected columns: an array or, after `set_output`, a frame with X's dtypes."""
        indexes = self.get_support(indices=True)
        if isinstance(X, list | tuple):
            # One text in a list of rows would make NumPy turn every number into text.
            selected = super().transform(np.array(X, dtype=object))
            return pd.DataFrame(np.asarray(selected)).infer_objects().to_numpy()
        if not hasattr(X, "columns"):
            return super().transform(X)
        # scikit-learn's own transform forces all columns into one dtype, and fails on dates.
        # So it gets a row of zeros, and its answer shows which container `set_output` wants.
        validate_data(self, X, reset=False, skip_check_array=True)
        names = getattr(self, "feature_names_in_", None)
        wanted = super().transform(pd.DataFrame(np.zeros((1, self.n_features_in_)), columns=names))
        if isinstance(wanted, np.ndarray):
            return as_array(as_pandas(X).iloc[:, indexes])
        if isinstance(X, type(wanted)) and not isinstance(X, pd.DataFrame):
            return X[:, indexes.tolist()]
        return as_pandas(X).iloc[:, indexes]

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _append(frame: pd.DataFrame, wanted: object, values: Any) -> str:
    """Adds a column under a name that no other has, and returns that."""
    name = wanted if wanted and isinstance(wanted, str) else "y"
    if len(values) != len(frame):
        raise DataError(f"X has {len(frame)} rows but {name} has {len(values)}. Pass one a row.")
    name = unused_name(name, frame.columns)
    frame[name] = pd.Series(as_column(values)).array
    return name


SelectorT = TypeVar("SelectorT", bound=type[_Selector])


def _parameters_from(group: type[Options], *without: str) -> Callable[[SelectorT], SelectorT]:
    """Gives a selector a job's options as parameters, except those for reading and storing."""
    idle = JobOptions.declared().keys() - {*ColumnOptions.declared(), *EngineOptions.declared()}
    declared = {n: each for n, each in group.declared().items() if n not in {*idle, *without}}
    del declared["target"]
    fields = [(name, each.annotation, each.default) for name, (each, _) in declared.items()]

    def decorate(selector: SelectorT) -> SelectorT:
        # scikit-learn wants an __init__ that names each parameter and only stores it.
        parameters = make_dataclass(selector.__name__, fields, kw_only=True)
        selector.__init__ = vars(parameters)["__init__"]  # type: ignore[method-assign]
        selector._declared = declared
        selector.__doc__ = (
            f"{inspect.getdoc(selector)}\n\nX may hold text, dates and missing values. A parameter "
            "names a column by its name or position.\n\n"
            f"{parameters_section(declared.values())}\n{_ATTRIBUTES}"
        )
        return selector

    return decorate


@_parameters_from(SelectOptions, "prefer_run")
class InconsistencySelector(_Selector):
    """The fewest columns that predict as well as all of them, by `sqlfs.select`.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "rain"] * 30, "day": ["mon", "tue", "wed"] * 20})
    >>> y = ["in", "in"] * 3 + ["out", "in"] * 27
    >>> InconsistencySelector().fit(X, y).get_feature_names_out().tolist()
    ['sky']
    """

    _job = select


class _RankingSelector(_Selector):
    @property
    def scores_(self) -> NDArray[np.float64]:
        """Each column's score in `result_`, in the order of X; NaN for a skipped one."""
        check_is_fitted(self)
        scores = {c.name: c.merit if c.score is None else c.score for c in self.result_.columns}
        return np.array([scores[name] for name in column_names(self)], dtype=np.float64)

    @property
    def ranking_(self) -> NDArray[np.intp]:
        """Each column's rank from 1, in the order of X. Skipped columns share the last."""
        check_is_fitted(self)
        ranks = {each.name: each.rank for each in self.result_.columns if each.rank}
        return np.array([ranks.get(name, len(ranks) + 1) for name in column_names(self)])


@_parameters_from(RankOptions, "method", "raw", "sample")
class GainSelector(_RankingSelector):
    """Forward selection: each next column adds the most to those before it, by `sqlfs.rank`.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "rain"] * 30, "day": ["mon", "tue", "wed"] * 20})
    >>> visitors = [40.5, 10.0, 38.0, 12.5] * 15
    >>> GainSelector(top=1, task="regression").fit(X, visitors).ranking_.tolist()
    [1, 2]
    """

    _job = partial(rank, method="gain")


@_parameters_from(RankOptions, "method", "count", "weight", "order_by", "exposure", "event")
class ContextualMeritSelector(_RankingSelector):
    """The columns of the highest contextual merit, by `sqlfs.rank`.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "rain"] * 30, "day": ["mon", "tue", "wed"] * 20})
    >>> y = ["in", "in"] * 3 + ["out", "in"] * 27
    >>> ContextualMeritSelector(top=1).fit(X, y).get_support().tolist()
    [True, False]
    """

    _job = partial(rank, method="merit")

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:  # type: ignore[override]
        """Select from the columns of an array or a frame. Merit takes no weights."""
        return super().fit(X, y, groups=groups)
