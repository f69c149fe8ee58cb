"""A tree as indented text."""

from collections.abc import Callable, Sequence

from sqlfs.validation.c45.nodes import Descent, Node, Split, descend, majority
from sqlfs.validation.c45.tree import Tree

INDENT = "|   "


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def tree_text(
    tree: Tree,
    column_names: Sequence[str],
    class_names: Sequence[str],
    name_value: Callable[[int, float], str],
) -> str:
    """A line for each branch. `name_value(column, value)` words a nominal code or a threshold."""
    root, lines = tree.root, list[str]()

    def condition(split: Split, branch: int) -> str:
        operator = "=" if split.threshold is None else ">" if branch else "<="
        value = branch if split.threshold is None else split.threshold
        return f"{column_names[split.column]} {operator} {name_value(split.column, value)}"

    def class_name(node: Node) -> str:
        return class_names[int(majority(node.class_weights))]

    def leaf_text(leaf: Node) -> str:
        weight, errors = round(leaf.weight, 2), round(leaf.errors_as_leaf, 2)
        wrong = f"/{number_text(errors)}" if errors else ""
        return f"{class_name(leaf)} ({number_text(weight)}{wrong})"

    def visit(node: Node, split: Split, depth: int) -> Descent:
        for branch in range(split.n_branches):
            line = INDENT * depth + condition(split, branch)
            child = node.children.get(branch)
            if child is None:
                lines.append(f"{line}: {class_name(node)} (0)")
            elif child.split is None:
                lines.append(f"{line}: {leaf_text(child)}")
            else:
                lines.append(line)
                yield visit(child, child.split, depth + 1)

    if root.split is None:
        return leaf_text(root)
    descend(visit(root, root.split, 0))
    return "\n".join(lines)
