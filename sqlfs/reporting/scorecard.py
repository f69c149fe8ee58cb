"""The model of an additive or monotone run, as the lines that a modeller signs."""

from fnmatch import fnmatchcase
from typing import NamedTuple

import numpy as np

from sqlfs.results import FeatureResult
from sqlfs.results.model import IDENTITY, LOG, Lookup, Model, Points
from sqlfs.store.scorecard import bin_labels

# A table with more lines, such as a key's, is left to `sqlfs_scorecard`.
_MAX_LINES = 50
_MAX_CLASSES = 5


class Table(NamedTuple):
    title: str
    direction: str | None
    lines: list[list[str]]


class Card(NamedTuple):
    caption: str
    headings: dict[str, str]
    tables: list[Table]
    left_out: list[str]


def is_joint(lookup: Lookup) -> bool:
    return bool(lookup.axes[1:] or lookup.axes[0].minus)


def title_of(lookup: Lookup) -> str:
    names = [f"{x.name} ({x.part})" if x.part else x.name for x in lookup.axes]
    return " & ".join([*names, *filter(None, [lookup.axes[0].minus])])


def direction(result: FeatureResult, name: str, label: str | None) -> str | None:
    """Whether the prediction of a number or class "only rises" or "only falls" with a column."""
    patterns = result.options.get("monotone", ())
    is_held = any(name == p or fnmatchcase(name.casefold(), p.casefold()) for p in patterns)
    if not (is_held and (model := result.model)):
        return None
    for lookup in model.lookups:
        if (axis := lookup.axes[0]).name == name and axis.cuts:
            # The first and the last range are never a code's.
            ends = (lookup.points.get((at,)) for at in (1, axis.size - 1))
            first, last = (_of_labels(model, points, [label])[0] for points in ends)
            return None if first == last else "only rises" if first < last else "only falls"
    return None


def scorecard(result: FeatureResult, labels: list[str | None]) -> Card | None:
    """`labels` are the classes that the page describes, or None for a number."""
    model, options = result.model, result.options
    if not (model and labels and (options.get("additive") or options.get("monotone"))):
        return None
    # Among more than two classes, the first has no points.
    shown = [each for each in labels if not labels[1:] or each != model.classes[0]][:_MAX_CLASSES]
    tables, left_out = [], []
    order = {each.name: each.rank or 0 for each in result.columns}
    for lookup in sorted(model.lookups, key=lambda each: order.get(each.axes[0].name, 0)):
        axis, title = lookup.axes[0], title_of(lookup)
        if is_joint(lookup) or axis.size > _MAX_LINES:
            left_out.append(title)
            continue
        texts = bin_labels(axis, result.sql_types)
        # Missing values come last, as in the pictures.
        places = sorted(range(axis.size), key=lambda at: at == axis.missing_bin)
        lines = [[texts[at], *_texts(model, lookup.points.get((at,)), shown)] for at in places]
        tables.append(Table(title, direction(result, axis.name, shown[0]), lines))
    start, headings = _texts(model, model.constant, shown), ["Points"]
    if labels[1:]:
        start = [f"{x} for {label}" for x, label in zip(start, shown, strict=True)]
        headings = [f"Points of {label}" for label in shown]
    caption = f"Start from {', '.join(start)}, and add one line from each table. "
    caption += _meaning(result, model, labels)
    roles = {"Bin": "bin"} | dict.fromkeys(headings, "number")
    return Card(caption, roles, tables, [*dict.fromkeys(left_out)])


def _of_labels(model: Model, listed: Points | None, labels: list[str | None]) -> list[float]:
    """A bin's points. Of two classes, the log odds of the one against the other."""
    points = np.array(listed or np.zeros(len(model.constant)))
    points = np.array(model.loadings) @ points if model.loadings else points
    points = points - points[::-1] if len(model.classes) == 2 else points
    return [points[0 if label is None else model.classes.index(label)] for label in labels]


def _texts(model: Model, listed: Points | None, labels: list[str | None]) -> list[str]:
    own = _of_labels(model, listed, labels)
    return [f"{x:+z,.3f}" if 0.001 <= abs(x) < 1e12 else f"{x:+.3g}" if x else "0" for x in own]


def _meaning(result: FeatureResult, model: Model, labels: list[str | None]) -> str:
    if labels[1:]:
        more = " The other classes are in sqlfs_scorecard." * bool(labels[1 + _MAX_CLASSES :])
        return f"Each sum is a class's log odds against {model.classes[0]}.{more}"
    if model.classes:
        return f"The sum is the log odds that {result.target} is {labels[0]}."
    what = {IDENTITY: "", LOG: "the logarithm of "}.get(model.link, "the log odds of ")
    return f"The sum is {what}the prediction."
