"""A learnt tree: its predictions and its size."""

from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from sqlfs.arrays import Floats, Integers
from sqlfs.validation.c45.nodes import Descent, Node, Rows, Split, descend, majority, partition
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
        training rows did. A row on an empty branch gets its parent's probabilities.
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

    def nodes(self) -> list[Node]:
        """In breadth-first order."""
        nodes = [self.root]
        for node in nodes:
            nodes.extend(child for _, child in sorted(node.children.items()))
        return nodes

    def _splits(self) -> list[Split]:
        return [node.split for node in self.nodes() if node.split]

    def __getstate__(self) -> _State:
        # A flat list, since pickle and deepcopy would overflow the stack on a deep tree.
        records = [(node.class_weights, node.split, sorted(node.children)) for node in self.nodes()]
        return self.n_columns, records

    def __setstate__(self, state: _State) -> None:
        self.n_columns, records = state
        nodes = [Node(class_weights, split) for class_weights, split, _ in records]
        unclaimed = iter(nodes)
        self.root = next(unclaimed)
        for node, (_, _, branches) in zip(nodes, records, strict=True):
            node.children = {branch: next(unclaimed) for branch in branches}
