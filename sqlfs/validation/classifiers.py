"""The classifiers that judge a selection, behind one signature."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sqlfs.errors import OptionError
from sqlfs.validation.c45 import grow_tree

Values = NDArray[np.float64]
Labels = NDArray[np.int64]
Learner = Callable[[Values, Labels, Sequence[int], Values], tuple[Labels, int | None]]
"""From training values, their labels, the columns' levels (0 if numeric) and test values, to the
predictions and the size of the tree."""

_MAX_INDICATORS = 50
# scikit-learn's trees work in single precision.
_LARGEST = 1e30


def c45(train: Values, labels: Labels, levels: Sequence[int], test: Values) -> tuple[Labels, int]:
    tree = grow_tree(train, labels, levels)
    return np.asarray(tree.predict(test), dtype=np.int64), tree.n_nodes


def scikit_learner(classifier: Any) -> Learner:
    """Any scikit-learn classifier, on one-hot text and with medians for missing numbers."""
    from sklearn.base import clone
    from sklearn.compose import ColumnTransformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OneHotEncoder

    if isinstance(classifier, type) or not hasattr(classifier, "predict"):
        raise OptionError(f"classifier must be a scikit-learn classifier, not {classifier!r}.")

    def learn(
        train: Values, labels: Labels, levels: Sequence[int], test: Values
    ) -> tuple[Labels, int | None]:
        is_nominal = np.asarray(levels) > 0
        one_hot = OneHotEncoder(
            handle_unknown="ignore", max_categories=_MAX_INDICATORS, sparse_output=False
        )
        filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
        numbers = ColumnTransformer([("text", one_hot, is_nominal), ("rest", filled, ~is_nominal)])
        train, test = train.clip(-_LARGEST, _LARGEST), test.clip(-_LARGEST, _LARGEST)
        fitted = clone(classifier).fit(numbers.fit_transform(train), labels)
        nodes = getattr(getattr(fitted, "tree_", None), "node_count", None)
        return fitted.predict(numbers.transform(test)), nodes

    return learn
