"""Information gain and split information, in bits, of many columns at once.

A weight W split into parts w has an entropy of (W log W - sum(w log w)) / W. So every figure here
is made of sums of x log x.
"""

from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by
from sqlfs.validation.c45.nodes import TOLERANCE

LARGEST_MIN_SIDE = 25


class NodeClasses(NamedTuple):
    """The class and the weight of each row at a node."""

    labels: Integers
    weights: Floats
    n_classes: int


class Scores(NamedTuple):
    """One entry for each column. The gain is NaN where the column offers no admissible test."""

    gain: Floats
    split_information: Floats


def score_nominal(codes: Integers, width: int, node: NodeClasses, min_leaf: float) -> Scores:
    """`codes` is columns x rows. Each is below `width`, and 0 stands for a missing value."""
    n_columns, n_classes, total = len(codes), node.n_classes, node.weights.sum()
    keys = (codes + np.arange(n_columns)[:, None] * width) * n_classes + node.labels
    cells, cell_weights = _sum_by_key(
        keys.ravel(), np.tile(node.weights, n_columns), n_columns * width * n_classes
    )
    is_known = cells // n_classes % width > 0
    cell_weights = cell_weights[is_known]
    cell_branches, cell_classes = np.divmod(cells[is_known], n_classes)
    cell_columns = cell_branches // width
    branches, branch_weights = _sum_by_key(cell_branches, cell_weights, n_columns * width)
    classes, class_weights = _sum_by_key(
        cell_columns * n_classes + cell_classes, cell_weights, n_columns * n_classes
    )
    known = sum_by(cell_columns, cell_weights, n_columns)
    branch_terms = sum_by(branches // width, _xlogx(branch_weights), n_columns)
    before = _xlogx(known) - sum_by(classes // n_classes, _xlogx(class_weights), n_columns)
    after = branch_terms - sum_by(cell_columns, _xlogx(cell_weights), n_columns)
    heavy_branches = branches[branch_weights >= min_leaf - TOLERANCE]
    admissible = np.bincount(heavy_branches // width, minlength=n_columns) >= 2
    return Scores(
        np.where(admissible, (before - after) / total, np.nan),
        _split_information(total, known, branch_terms),
    )


def score_numeric(
    values: Floats, min_gaps: Floats, node: NodeClasses, min_leaf: float
) -> tuple[Scores, Floats]:
    """The scores of each column's best cut, and the two values around that cut.

    `values` is columns x rows. No cut falls between two that differ by `min_gaps` or less.
    """
    total = node.weights.sum()
    order = values.argsort(axis=1)
    each = np.arange(len(values))
    ordered = values[each[:, None], order]
    weights = np.where(np.isnan(ordered), 0.0, node.weights[order])
    running = weights.cumsum(axis=1)
    known, left = running[:, -1:], running[:, :-1]
    right = known - left

    min_side = np.maximum(np.minimum(0.1 * known / node.n_classes, LARGEST_MIN_SIDE), min_leaf)
    admissible = ordered[:, :-1] + min_gaps[:, None] < ordered[:, 1:]
    admissible &= np.minimum(left, right) >= min_side - TOLERANCE
    side_terms = _xlogx(left) + _xlogx(right)
    bits = _xlogx(known) - side_terms + _class_terms(node.labels[order], weights)[:, :-1]
    gains = np.where(admissible, bits / total, -np.inf)
    cut = np.argmax(gains >= gains.max(axis=1, keepdims=True) - TOLERANCE, axis=1)

    # Release 8's penalty for the number of cuts tried, or columns of many values would always win.
    gain = gains[each, cut] - np.log2(np.maximum(admissible.sum(axis=1), 1)) / total
    scores = Scores(
        np.where(gain > TOLERANCE, gain, np.nan),
        _split_information(total, known[:, 0], side_terms[each, cut]),
    )
    return scores, np.column_stack([ordered[each, cut], ordered[each, cut + 1]])


def _class_terms(labels: Integers, weights: Floats) -> Floats:
    """For each cut, the sum of w log w over the classes on both sides, less that without a cut.

    A row changes only its own class's terms, so the cost does not grow with the classes.
    """
    each = np.arange(len(labels))[:, None]
    by_class = labels.argsort(axis=1, kind="stable")
    sizes = np.bincount(labels[0])
    sizes = sizes[sizes > 0]
    ends = sizes.cumsum()
    starts = ends - sizes

    running = np.zeros((len(labels), labels.shape[1] + 1))
    np.cumsum(weights[each, by_class], axis=1, out=running[:, 1:])
    at_start, at_end = running[:, starts], running[:, ends]
    terms = _xlogx(running[:, 1:] - at_start.repeat(sizes, axis=1))
    terms += _xlogx(at_end.repeat(sizes, axis=1) - running[:, 1:])
    previous = np.empty_like(terms)
    previous[:, 1:] = terms[:, :-1]
    previous[:, starts] = _xlogx(at_end - at_start)

    changes = np.empty_like(terms)
    changes[each, by_class] = terms - previous
    return changes.cumsum(axis=1)


def _split_information(total: float, known: Floats, branch_terms: Floats) -> Floats:
    """The entropy of the branches, with the unknown rows as one more."""
    return np.asarray(np.log2(total) - (branch_terms + _xlogx(total - known)) / total)


def _sum_by_key(keys: Integers, weights: Floats, n_keys: int) -> tuple[Integers, Floats]:
    """The keys that occur, and the weight of each."""
    if n_keys > 8 * len(keys):
        present, positions = np.unique(keys, return_inverse=True)
        return present, sum_by(positions, weights)
    sums = sum_by(keys, weights)
    present = np.flatnonzero(sums)
    return present, sums[present]


def _xlogx(weights: Floats) -> Floats:
    return weights * np.log2(np.maximum(weights, 1e-300))
