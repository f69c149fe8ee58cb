"""Extremely randomised trees on a random projection of the classes, for very many classes."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.ensemble import ExtraTreesRegressor

from sqlfs.arrays import Floats
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.base import Prediction, calibration
from sqlfs.validation.judges.encoding import for_trees, target_vectors

_TREES = 50
_POWERS = (1, 1.5, 2, 3)


def forest(train: Examples, test: Floats, seed: int) -> Prediction:
    values, asked = for_trees(train, test, slice(None), train.levels > 2, seed)
    watched = train.watched(seed)
    rows = train.take(~watched)
    trees = ExtraTreesRegressor(
        _TREES, min_samples_leaf=3, max_features=0.5, random_state=seed % 2**32
    ).fit(values[~watched], target_vectors(rows, 16), rows.unequal_weights)
    leaves_a_tree = max(tree.tree_.node_count for tree in trees)

    def membership(of: Floats) -> csr_array:
        leaves = (trees.apply(of) + leaves_a_tree * np.arange(_TREES)).ravel()
        cells = np.repeat(np.arange(len(of)), _TREES), leaves
        return csr_array((np.ones(len(leaves)), cells), (len(of), leaves_a_tree * _TREES))

    classes = csr_array(
        (rows.weights, (np.arange(len(rows)), rows.labels)), (len(rows), rows.n_classes)
    )
    counts = membership(values[~watched]).T @ classes
    in_leaves = counts * (1 / counts.sum(axis=1).clip(np.finfo(float).tiny))[:, None]

    def shares(of: Floats) -> Floats:
        return np.asarray((membership(of) @ in_leaves / _TREES).astype(np.float32).toarray())

    votes = shares(asked)
    tuning = shares(values[watched]) if watched.any() else votes
    return Prediction(calibration(tuning, train.take(watched), train.floor, _POWERS)(votes), votes)
