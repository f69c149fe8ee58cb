"""C4.5, the judge of the papers."""

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.validation.c45 import grow_tree
from sqlfs.validation.c45.nodes import majority
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.base import Prediction, spread, tempered


def c45(train: Examples, test: Floats, seed: int) -> Prediction:
    return tempered(_learn, train, test, seed)


def _learn(train: Examples, test: Floats) -> Prediction:
    levels = train.levels.tolist()
    tree = grow_tree(train.values, train.labels, levels, weights=train.unequal_weights)
    shares = tree.predict_proba(test)
    votes = np.arange(train.n_classes) == majority(shares)[:, None]
    estimates = spread(shares, np.arange(shares.shape[1]), train)
    return Prediction(estimates, votes.astype(float), tree.n_nodes)
