"""Cross-fitted target encoding, for nominal columns of many values."""

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.validation.examples import Examples
from sqlfs.validation.judges.base import MAX_VALUE

_PARTS = 5
# A value's mean counts as much as the overall mean once it has this many rows.
_SMOOTHING_ROWS = 10


def target_vectors(rows: Examples, width: int) -> Floats:
    """Each row's target as a few numbers. Many classes are told apart by a random projection."""
    if rows.n_classes <= 2:
        return rows.targets[:, None]
    if rows.n_classes <= width:
        return np.eye(rows.n_classes)[rows.labels]
    return np.random.default_rng(0).normal(size=(rows.n_classes, width))[rows.labels]


def for_trees(
    train: Examples, test: Floats, plain: Mask | slice, encoded: Mask, seed: int
) -> tuple[Floats, ...]:
    """The training and the test values: the `plain` columns, and then the `encoded` ones' means."""
    both = zip((train.values, test), target_encoded(train, test, encoded, seed), strict=True)
    return tuple(np.hstack([raw[:, plain].clip(-MAX_VALUE, MAX_VALUE), own]) for raw, own in both)


def target_encoded(
    train: Examples, test: Floats, columns: Mask, seed: int
) -> tuple[Floats, Floats]:
    """Columns of means by value. No training row's code has seen the target of its own cluster."""
    vectors, parts = target_vectors(train, 8), train.deal(_PARTS, seed)
    weights = train.weights / train.weights.mean()
    weighted = weights[:, None] * (vectors - np.average(vectors, axis=0, weights=weights))

    def means(codes: Integers, size: int, rows: Mask) -> Floats:
        sums = np.column_stack([np.bincount(codes[rows], each[rows], size) for each in weighted.T])
        return sums / (np.bincount(codes[rows], weights[rows], size)[:, None] + _SMOOTHING_ROWS)

    blocks = [np.empty((len(train) + len(test), 0))]
    for column in np.flatnonzero(columns):
        size = int(train.levels[column]) + 1
        own, asked = (
            np.nan_to_num(values[:, column], nan=size - 1).astype(np.intp)
            for values in (train.values, test)
        )
        unseen = np.array([means(own, size, parts != part) for part in range(_PARTS)])
        blocks.append(np.vstack([unseen[parts, own], unseen.mean(axis=0)[asked]]))
    encoded = np.hstack(blocks)
    return encoded[: len(train)], encoded[len(train) :]
