"""Growing a tree from the root down."""

from collections.abc import Sequence
from numbers import Real

from numpy.typing import ArrayLike

from sqlfs.errors import OptionError
from sqlfs.validation.c45.nodes import TOLERANCE, Descent, Node, Rows, descend, partition
from sqlfs.validation.c45.pruning import Pruner
from sqlfs.validation.c45.splits import Splitter
from sqlfs.validation.c45.training import TrainingSet
from sqlfs.validation.c45.tree import Tree

COLLAPSE_SLACK = 1e-3


def grow_tree(
    values: ArrayLike,
    labels: ArrayLike,
    levels: Sequence[int],
    *,
    weights: ArrayLike | None = None,
    prune: bool = True,
    min_leaf: float = 2,
    confidence: float = 0.25,
) -> Tree:
    """Learn a C4.5 tree from rows x columns of values, in which NaN is missing.

    Labels and nominal values are codes from 0 up. `levels` has each column's number of nominal
    values, or 0 if it is numeric. A weight, above 0, is how many times a row counts. The other
    parameters are those of `sqlfs.estimators.C45Classifier`.
    """
    if not (isinstance(min_leaf, Real) and float(min_leaf) >= 1):
        raise OptionError(f"min_leaf must be a number of at least 1, not {min_leaf!r}.")
    if not (isinstance(confidence, Real) and 0 < float(confidence) <= 0.5):
        raise OptionError(f"confidence must be above 0 and at most 0.5, not {confidence!r}.")
    training = TrainingSet(values, labels, levels, weights)
    tree = Tree(Node(training.class_weights(training.rows)), len(levels))
    descend(_grow(tree.root, training.rows, Splitter(training, min_leaf)))
    if prune:
        descend(Pruner(training, tree.columns_used(), confidence).prune(tree.root, training.rows))
    return tree


def _grow(node: Node, rows: Rows, splitter: Splitter) -> Descent:
    training = splitter.training
    node.errors = node.errors_as_leaf
    if node.errors < TOLERANCE or node.weight < 2 * splitter.min_leaf - TOLERANCE:
        return
    node.split = splitter.best_split(rows)
    if node.split is None:
        return
    for branch, part in partition(rows, node.split.branches(training.columns, rows)):
        node.children[branch] = Node(training.class_weights(part))
        yield _grow(node.children[branch], part, splitter)
    node.errors = sum(child.errors for child in node.children.values())
    if node.errors >= node.errors_as_leaf - COLLAPSE_SLACK:
        node.make_leaf()
