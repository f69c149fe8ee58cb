"""A learnt tree: its predictions and its size."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sqlfs.arrays import Floats, Integers
from sqlfs.validation.c45.nodes import (
    Descent,
    Node,
    Rows,
    Split,
    breadth_first,
    descend,
    majority,
    partition,
)
from sqlfs.validation.c45.printing import ValueNames, number_text, tree_text
from sqlfs.validation.c45.training import by_column

# The column count, and each node's class weights, split and branches in breadth-first order.
_State: TypeAlias = tuple[int, list[tuple[Floats, Split | None, list[int]]]]


class Tree:
    """What `grow_tree` returns. As in J48, its size includes branches that no row took."""

    def __init__(self, root: Node, n_columns: int) -> None:
        self.root = root
        self.n_columns = n_columns

    @property
    def n_nodes(self) -> int:
        return 1 + sum(split.n_branches for split in self._splits())

    @property
    def n_leaves(self) -> int:
        return 1 + sum(split.n_branches - 1 for split in self._splits())

    def columns_used(self) -> list[int]:
        """The tested columns, in breadth-first order of first use."""
        return list(dict.fromkeys(split.column for split in self._splits()))

    def predict_proba(self, values: ArrayLike) -> Floats:
        """Rows x classes of probabilities.

        A missing value, or a code beyond the column's levels, goes down every branch as the
        training rows did. A code that no training row brought to a node stops at that node.
        """
        columns = by_column(values, self.n_columns)
        probabilities = np.zeros((columns.shape[1], len(self.root.class_weights)))

        def settle(node: Node, rows: Rows) -> None:
            probabilities[rows.indexes] += np.outer(rows.weights, node.class_weights / node.weight)

        def visit(node: Node, rows: Rows) -> Descent:
            if node.split is None:
                settle(node, rows)
                return
            weight = node.weight
            shares = {branch: child.weight / weight for branch, child in node.children.items()}
            for branch, part in partition(rows, node.split.branches(columns, rows), shares):
                if branch in node.children:
                    yield visit(node.children[branch], part)
                else:
                    settle(node, part)

        descend(visit(self.root, Rows.whole(len(probabilities))))
        return np.minimum(probabilities, 1.0)

    def predict(self, values: ArrayLike) -> Integers:
        """Each row's most probable class code, the lowest on ties."""
        return majority(self.predict_proba(values))

    def to_text(
        self,
        column_names: Sequence[str] = (),
        class_names: Sequence[str] = (),
        value_names: ValueNames = lambda _, value: number_text(value),
    ) -> str:
        """A line for each branch. A leaf shows its class and (training weight/errors).

        `value_names(column, value)` words a nominal code or a threshold.
        """
        column_names = column_names or [f"x{column}" for column in range(self.n_columns)]
        class_names = class_names or [str(code) for code in range(len(self.root.class_weights))]
        return tree_text(self.root, column_names, class_names, value_names)

    def _splits(self) -> list[Split]:
        return [node.split for node in breadth_first(self.root) if node.split]

    def __getstate__(self) -> _State:
        # Flat, because pickle and deepcopy recurse through linked nodes.
        nodes = breadth_first(self.root)
        return self.n_columns, [(n.class_weights, n.split, sorted(n.children)) for n in nodes]

    def __setstate__(self, state: _State) -> None:
        self.n_columns, records = state
        nodes = [Node(class_weights, split) for class_weights, split, _ in records]
        unclaimed = iter(nodes)
        self.root = next(unclaimed)
        for node, (_, _, branches) in zip(nodes, records, strict=True):
            node.children = {branch: next(unclaimed) for branch in branches}
