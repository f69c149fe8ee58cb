"""Histogram gradient boosting, regularised and stopped early."""

from itertools import islice
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import mean_poisson_deviance

from sqlfs.arrays import Floats, Mask
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.base import Prediction, spread
from sqlfs.validation.judges.encoding import for_trees
from sqlfs.validation.outcomes import Counts
from sqlfs.validation.scoring import loss

# A nominal column with more values is target-encoded, since trees would overfit its splits.
_MAX_NATIVE_LEVELS = 32
_MAX_TREES = 2000
_RATE, _PENALTY = 0.1, 3
# The most that the first tree may add to the log of a rate.
_MAX_STEP = 2
# The D2 that the latest rounds must have added, for each tree of a round.
_MIN_GAIN = 0.0005
# Up to this size the rows held back for early stopping matter, so it is refitted on all of them.
_MAX_ROWS_TO_REFIT = 2500
# Of more rows the library bins a draw of this size, which should hold 20 values of each column.
_BINNED_ROWS = 200_000
_MIN_SHARE_PRESENT = 20 / _BINNED_ROWS


def boosting(train: Examples, test: Floats, seed: int) -> Prediction:
    are_rates, train = isinstance(train, Counts), train.plain
    watched, weights = train.watched(seed), train.unequal_weights
    is_many = train.levels > _MAX_NATIVE_LEVELS
    is_native = ~is_many & _can_be_binned(train.take(~watched))
    values, asked = for_trees(train, test, is_native, is_many, seed)
    guess = Prediction(np.tile(train.floor, (len(test), 1)))
    if not watched.any() or not values.size or not np.ptp(train.targets[~watched]):
        return guess
    # The library's tolerances are absolute, so a number is standardised.
    centre, scale = (0, 1) if train.n_classes else (train.floor[0], train.targets.std())
    if are_rates:
        if not train.targets[watched].any():
            return guess
        # In units of the mean count above 0, so that the penalty is as much as a few events.
        centre, scale = 0, train.floor[0] / np.mean(train.targets > 0)
    targets = (train.targets - centre) / scale
    # Two values need no order, and the library is faster on numbers.
    model = _model(train, np.flatnonzero(train.levels[is_native] > 2).tolist(), seed)
    if are_rates:
        model.set_params(**_poisson(targets, train.weights / train.weights.mean()))
    model.fit(
        values[~watched],
        targets[~watched],
        None if weights is None else weights[~watched],
        X_val=values[watched],
        y_val=targets[watched],
        sample_weight_val=None if weights is None else weights[watched],
    )
    rounds = int(np.argmax(model.validation_score_))
    if not rounds:
        return guess
    if len(train) <= _MAX_ROWS_TO_REFIT:
        model.set_params(early_stopping=False, max_iter=rounds).fit(values, targets, weights)
    stages = (model.staged_predict_proba if train.n_classes else model.staged_predict)(asked)
    best = next(islice(stages, rounds - 1, None))
    if train.n_classes:
        return Prediction(spread(best, model.classes_.astype(np.intp), train))
    return Prediction(centre + scale * best[:, None])


def _can_be_binned(rows: Examples) -> Mask:
    """The library fails on a column that has no value in the rows that it bins."""
    present = np.average(~np.isnan(rows.values), axis=0, weights=rows.weights)
    return np.asarray(present > (_MIN_SHARE_PRESENT if len(rows) > _BINNED_ROWS else 0))


def _poisson(rates: Floats, weights: Floats) -> dict[str, Any]:
    mean, order = np.average(rates, weights=weights), np.argsort(-rates)
    deviance = mean_poisson_deviance(rates, np.full_like(rates, mean), sample_weight=weights)
    # Newton's step overshoots on a leaf far above the mean, and the library cannot cap it.
    needed = (weights * (rates * _RATE / _MAX_STEP - mean))[order].cumsum().max()
    penalty = max(_PENALTY, needed)
    return {"loss": "poisson", "l2_regularization": penalty, "tol": _MIN_GAIN * deviance / 2}


def _model(train: Examples, nominal: list[int], seed: int) -> Any:
    trees_a_round = train.n_classes if train.n_classes > 2 else 1
    kind = HistGradientBoostingClassifier if train.n_classes else HistGradientBoostingRegressor
    return kind(
        learning_rate=_RATE if trees_a_round == 1 else 2 * _RATE,
        max_iter=min(400, _MAX_TREES // trees_a_round),
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(len(train) // 40, 2, 20)),
        l2_regularization=_PENALTY,
        max_features=0.5,
        max_bins=127,
        categorical_features=nominal or None,
        early_stopping=True,
        n_iter_no_change=25 if trees_a_round == 1 else 10,
        tol=_MIN_GAIN * trees_a_round * (loss(train, train.floor) if train.n_classes else 0.5),
        random_state=seed % 2**32,
    )
