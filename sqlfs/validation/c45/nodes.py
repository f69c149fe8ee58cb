"""The parts of a tree, and how weighted rows pass through them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask

Descent: TypeAlias = Iterator["Descent"]

# Weights, gains and error estimates that differ by less than this count as equal.
TOLERANCE = 1e-6
UNKNOWN = -1


class Rows(NamedTuple):
    """The rows at a node. One that lacked a value tested higher up weighs less than 1."""

    indexes: Integers
    weights: Floats

    @classmethod
    def whole(cls, count: int) -> "Rows":
        return cls(np.arange(count), np.ones(count))

    def take(self, positions: Integers | Mask) -> "Rows":
        return Rows(self.indexes[positions], self.weights[positions])


@dataclass(frozen=True, slots=True)
class Split:
    """A test with a branch for each nominal value, or with two around a numeric threshold."""

    column: int
    n_branches: int
    threshold: float | None = None

    def branches(self, columns: Floats, rows: Rows) -> Integers:
        """The branch that each row takes, or UNKNOWN."""
        values = columns[self.column][rows.indexes]
        if self.threshold is None:
            is_code = (values >= 0) & (values < self.n_branches)
            return np.where(is_code, values, UNKNOWN).astype(np.intp)
        return np.where(np.isnan(values), UNKNOWN, values > self.threshold)


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """A leaf, or a split and its children by branch.

    A branch that no training row took has no child, so a split on thousands of values stays
    small. It counts as a leaf and predicts as its parent does.
    """

    class_weights: Floats
    split: Split | None = None
    children: dict[int, "Node"] = field(default_factory=dict)
    # The subtree's errors: on the training rows while it grows, and pessimistic while it is pruned.
    errors: float = 0.0

    @property
    def weight(self) -> float:
        return float(self.class_weights.sum())

    @property
    def errors_as_leaf(self) -> float:
        return self.weight - float(self.class_weights.max())

    def make_leaf(self) -> None:
        self.split = None
        self.children = {}


def descend(start: Descent) -> None:
    """Run a recursive generator, which yields its recursive calls, without Python's stack."""
    calls = [start]
    while calls:
        call = next(calls[-1], None)
        if call is None:
            calls.pop()
        else:
            calls.append(call)


def partition(
    rows: Rows, branches: Integers, shares: dict[int, float] | None = None
) -> Iterator[tuple[int, Rows]]:
    """The rows of each branch that gets any.

    A row with a missing value goes down every branch, with its weight divided by `shares`, or
    else in proportion to the other rows.
    """
    groups = _group(rows, branches)
    unknown = groups.pop(UNKNOWN, None)
    if unknown is None:
        yield from groups.items()
        return
    if shares is None:
        known_weight = float(rows.weights[branches != UNKNOWN].sum())
        shares = {branch: group.weights.sum() / known_weight for branch, group in groups.items()}
    nobody = Rows.whole(0)
    for branch, share in shares.items():
        known = groups.pop(branch, nobody)
        indexes = np.concatenate([known.indexes, unknown.indexes])
        yield branch, Rows(indexes, np.concatenate([known.weights, unknown.weights * share]))
    yield from groups.items()


def _group(rows: Rows, branches: Integers) -> dict[int, Rows]:
    order = branches.argsort(kind="stable")
    ordered = branches[order]
    starts = (np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist()
    return {
        int(ordered[start]): rows.take(order[start:end])
        for start, end in zip([0, *starts], [*starts, len(order)], strict=True)
        if start < end
    }


def majority(class_weights: Floats) -> Integers:
    """The heaviest class along the last axis. A tie, even up to rounding, goes to the first."""
    heaviest = class_weights.max(axis=-1, keepdims=True)
    return np.asarray(np.argmax(class_weights >= heaviest * (1 - 1e-12), axis=-1))
