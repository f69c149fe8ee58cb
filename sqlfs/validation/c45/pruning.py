"""Pruning on pessimistic errors, with subtree raising."""

import math
from statistics import NormalDist

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.validation.c45.nodes import TOLERANCE, Descent, Node, Rows, descend, partition
from sqlfs.validation.c45.training import TrainingSet

# The smaller tree wins unless it is worse by more than this many estimated errors.
SLACK = 0.1 + TOLERANCE


class PessimisticErrors:
    """The upper confidence limit of a leaf's errors, given its class weights."""

    def __init__(self, confidence: float) -> None:
        self.confidence = confidence
        self.z = -NormalDist().inv_cdf(confidence)

    def __call__(self, class_weights: Floats) -> float:
        weight = float(class_weights.sum())
        if weight < TOLERANCE:
            return 0.0
        errors = weight - float(class_weights.max())
        if errors >= 1:
            return self._wilson_limit(weight, errors)
        # Below one error the normal approximation is poor, so start from the exact limit for none.
        flawless = weight * (1 - math.pow(self.confidence, 1 / weight))
        return flawless + errors * (self._wilson_limit(weight, 1) - flawless)

    def _wilson_limit(self, weight: float, errors: float) -> float:
        corrected = errors + 0.5
        if corrected >= weight:
            return max(weight, errors)
        z = self.z
        spread = z * math.sqrt(corrected * (1 - corrected / weight) + z * z / 4)
        return (corrected + z * z / 2 + spread) / (1 + z * z / weight)


class Pruner:
    def __init__(self, training: TrainingSet, columns_used: list[int], confidence: float) -> None:
        self.training = training
        self.estimate = PessimisticErrors(confidence)
        self.is_incomplete = np.asarray(np.isnan(training.columns[columns_used]).any(axis=0))

    def prune(self, node: Node, rows: Rows) -> Descent:
        """Refit the subtree's weights to the rows, prune it, and leave its estimate in `errors`."""
        node.class_weights = self.training.class_weights(rows)
        as_leaf = self.estimate(node.class_weights)
        while node.split is not None:
            branches = node.split.branches(self.training.columns, rows)
            for branch, part in partition(rows, branches):
                # Raising can send rows down a branch that was empty.
                yield self.prune(node.children.setdefault(branch, Node(node.class_weights)), part)
            node.errors = sum(child.errors for child in node.children.values())

            heaviest = _heaviest_branch(node)
            child = node.children[heaviest]
            raised = self._errors_if_raised(child, heaviest, rows, branches)
            if as_leaf <= min(node.errors, raised) + SLACK:
                node.make_leaf()
            elif raised <= node.errors + SLACK:
                node.split, node.children = child.split, child.children
            else:
                return
        node.errors = as_leaf

    def _errors_if_raised(self, child: Node, branch: int, rows: Rows, branches: Integers) -> float:
        """The estimated errors of a child's subtree when it is fed all its parent's rows."""
        if child.split is None or self.is_incomplete[rows.indexes].any():
            return sum(self.estimate(weights) for _, weights in self._feed(child, rows))
        # Without missing values the child's own rows stay in their leaves, so only the others
        # are sent down. Sending all would make a chain of splits cost the cube of its length.
        errors = child.errors
        for leaf, added in self._feed(child, rows.take(branches != branch)):
            if leaf is None:
                errors += self.estimate(added)
            else:
                errors += self.estimate(leaf.class_weights + added) - leaf.errors
        return errors

    def _feed(self, start: Node, rows: Rows) -> list[tuple[Node | None, Floats]]:
        """The leaves that the rows reach (None for an empty branch), with their class weights."""
        reached: list[tuple[Node | None, Floats]] = []

        def visit(node: Node | None, rows: Rows) -> Descent:
            if node is None or node.split is None:
                reached.append((node, self.training.class_weights(rows)))
                return
            for branch, part in partition(rows, node.split.branches(self.training.columns, rows)):
                yield visit(node.children.get(branch), part)

        descend(visit(start, rows))
        return reached


def _heaviest_branch(node: Node) -> int:
    weights = {branch: child.weight for branch, child in node.children.items()}
    heaviest = max(weights.values())
    return max(branch for branch, weight in weights.items() if weight >= heaviest - TOLERANCE)
