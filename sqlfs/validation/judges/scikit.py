"""Any scikit-learn model, and a ridge-penalised linear one, on one-hot text and filled numbers."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.validation import has_fit_parameter

from sqlfs.arrays import Floats
from sqlfs.errors import OptionError, named
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.base import MAX_VALUE, Prediction, spread, tempered
from sqlfs.validation.outcomes import Counts
from sqlfs.validation.scoring import loss

_MAX_INDICATORS = 50
_PENALTIES = (0.1, 1, 10, 100, 1000, 10_000)
# One wild value would otherwise set a line's slope, or its prediction.
_TAIL = 0.005
# The log of a rate over the average stays within this, so that no sum of rates overflows.
_MAX_SCORE = 100


def scikit_judge(estimator: Any, train: Examples, test: Floats, seed: int) -> Prediction:
    def learn(rows: Examples, asked: Floats) -> Prediction:
        return _fit(estimator, rows, *_as_numbers(rows, asked))

    is_weighted = train.plain.unequal_weights is not None
    if is_weighted and not has_fit_parameter(estimator, "sample_weight"):
        cause = train.role if isinstance(train, Counts) else "weight"
        raise OptionError(
            f"{estimator!r} takes no sample_weight, which {named(cause)} needs. Choose another."
        )
    prediction = tempered(learn, train.plain, test, seed)
    if not isinstance(train, Counts):
        return prediction
    # A rate that the model ruled out must cost much, but not infinitely much.
    rates, least = prediction.estimates, train.floor / (len(train) + 1)
    return replace(prediction, estimates=np.where(rates > 0, rates, least))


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
        if isinstance(rows, Counts):
            return Prediction(_log_linear(penalty, rows, own, others)[:, None])
        model = LogisticRegression(C=1 / penalty) if train.n_classes else Ridge(penalty)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return _fit(model, rows, own, others)

    watched, best = train.watched(seed), 1.0
    rest, tuning = train.take(~watched), train.take(watched)
    if len(tuning) and rest.varies:
        trials = {each: fit(each, rest, values[~watched], values[watched]) for each in _PENALTIES}
        best = min(trials, key=lambda each: loss(tuning, trials[each].estimates))
    return fit(best, train, values, asked)


def _log_linear(penalty: float, rows: Counts, values: Floats, asked: Floats) -> Floats:
    """The rates of a Poisson regression. Where the exposures follow the rates, it is Cox's."""
    weights, floor = rows.weights / rows.weights.sum(), rows.floor
    mean = weights @ rows.counts
    # Against the rows that have a count, so that its unit does not matter.
    ridge = np.r_[0, np.full(values.shape[1], penalty / np.count_nonzero(rows.counts))]

    def rates(slopes: Floats, of: Floats) -> Floats:
        scores = (slopes[0] + of @ slopes[1:]).clip(-_MAX_SCORE, _MAX_SCORE)
        return np.asarray(floor * np.exp(scores))

    def objective(slopes: Floats) -> tuple[float, Floats]:
        own = rates(slopes, values)
        excess = weights * (own * rows.exposures(own) - rows.counts) / mean
        gradient = np.r_[excess.sum(), excess @ values] + ridge * slopes
        return rows.error(own) / mean + ridge @ slopes**2 / 2, gradient

    best = minimize(objective, 0 * ridge, jac=True, method="L-BFGS-B", options={"maxiter": 100})
    return rates(best.x, asked)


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
    targets = train.labels if train.n_classes else train.targets
    fitted = clone(estimator).fit(values, targets, **weights)
    nodes = getattr(getattr(fitted, "tree_", None), "node_count", None)
    predicted = np.reshape(fitted.predict(asked), (-1, 1))
    if not train.n_classes:
        return Prediction(predicted, nodes=nodes)
    votes = (predicted == np.arange(train.n_classes)).astype(float)
    if not hasattr(fitted, "predict_proba"):
        return Prediction(votes, votes, nodes)
    return Prediction(spread(fitted.predict_proba(asked), fitted.classes_, train), votes, nodes)
