"""Any scikit-learn model, and a ridge-penalised linear one, on one-hot text and filled numbers."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.validation import has_fit_parameter

from sqlfs.arrays import Floats
from sqlfs.errors import OptionError
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.base import MAX_VALUE, Prediction, spread, tempered
from sqlfs.validation.scoring import loss

_MAX_INDICATORS = 50
_PENALTIES = (0.1, 1, 10, 100, 1000, 10_000)
# One wild value would otherwise set a line's slope, or its prediction.
_TAIL = 0.005


def scikit_judge(estimator: Any, train: Examples, test: Floats, seed: int) -> Prediction:
    def learn(rows: Examples, asked: Floats) -> Prediction:
        values, asked = _as_numbers(rows, asked)
        return _fit(estimator, rows, values, asked)

    return tempered(learn, train, test, seed)


def linear(train: Examples, test: Floats, seed: int) -> Prediction:
    values, asked = _as_numbers(train, test)
    is_number = ~np.isin(values, (0, 1)).all(axis=0)
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL], axis=0)
    low, high = np.where(low < high, [low, high], [values.min(axis=0), values.max(axis=0)])
    values, asked = values.clip(low, high), asked.clip(low, high)
    centre, deviation = values.mean(axis=0), values.std(axis=0)
    scale = np.where(is_number & (deviation > 0), deviation, 1)
    values, asked = (values - centre) / scale, (asked - centre) / scale

    def fit(penalty: float, rows: Examples, own: Floats, others: Floats) -> Prediction:
        model = LogisticRegression(C=1 / penalty) if train.n_classes else Ridge(penalty)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return _fit(model, rows, own, others)

    watched, best = train.watched(seed), 1.0
    rest, tuning = train.take(~watched), train.take(watched)
    if len(tuning) and np.ptp(rest.targets):
        trials = {each: fit(each, rest, values[~watched], values[watched]) for each in _PENALTIES}
        best = min(trials, key=lambda each: loss(tuning, trials[each].estimates))
    return fit(best, train, values, asked)


def _as_numbers(train: Examples, test: Floats) -> tuple[Floats, Floats]:
    one_hot = OneHotEncoder(
        handle_unknown="ignore", max_categories=_MAX_INDICATORS, sparse_output=False
    )
    filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    steps = [("text", one_hot, train.levels > 0), ("rest", filled, train.levels == 0)]
    numbers = ColumnTransformer(steps).set_output(transform="default")
    values = numbers.fit_transform(train.values.clip(-MAX_VALUE, MAX_VALUE))
    return values, numbers.transform(test.clip(-MAX_VALUE, MAX_VALUE))


def _fit(estimator: Any, train: Examples, values: Floats, asked: Floats) -> Prediction:
    weights = {} if train.unequal_weights is None else {"sample_weight": train.unequal_weights}
    if weights and not has_fit_parameter(estimator, "sample_weight"):
        raise OptionError(f"{estimator!r} takes no sample_weight. Drop weight, or choose another.")
    fitted = clone(estimator).fit(
        values, train.labels if train.n_classes else train.targets, **weights
    )
    nodes = getattr(getattr(fitted, "tree_", None), "node_count", None)
    predicted = np.reshape(fitted.predict(asked), (-1, 1))
    if not train.n_classes:
        return Prediction(predicted, nodes=nodes)
    votes = (predicted == np.arange(train.n_classes)).astype(float)
    if not hasattr(fitted, "predict_proba"):
        return Prediction(votes, votes, nodes)
    return Prediction(spread(fitted.predict_proba(asked), fitted.classes_, train), votes, nodes)
