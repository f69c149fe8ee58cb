"""A tree as indented text."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from sqlfs.validation.c45.nodes import Descent, Node, Split, descend, majority

ValueNames: TypeAlias = Callable[[int, float], str]

INDENT = "|   "


def number_text(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def tree_text(
    root: Node, column_names: Sequence[str], class_names: Sequence[str], name_value: ValueNames
) -> str:
    lines: list[str] = []

    def condition(split: Split, branch: int) -> str:
        if split.threshold is None:
            operator, value = "=", float(branch)
        else:
            operator, value = ">" if branch else "<=", split.threshold
        return f"{column_names[split.column]} {operator} {name_value(split.column, value)}"

    def class_name(node: Node) -> str:
        return class_names[int(majority(node.class_weights))]

    def visit(node: Node, split: Split, depth: int) -> Descent:
        for branch in range(split.n_branches):
            line = INDENT * depth + condition(split, branch)
            child = node.children.get(branch)
            if child is None:
                lines.append(f"{line}: {class_name(node)} (0)")
            elif child.split is None:
                lines.append(f"{line}: {class_name(child)} ({_weights_text(child)})")
            else:
                lines.append(line)
                yield visit(child, child.split, depth + 1)

    if root.split is None:
        return f"{class_name(root)} ({_weights_text(root)})"
    descend(visit(root, root.split, 0))
    return "\n".join(lines)


def _weights_text(leaf: Node) -> str:
    weight, errors = round(leaf.weight, 2), round(leaf.errors_as_leaf, 2)
    return number_text(weight) + (f"/{number_text(errors)}" if errors else "")
