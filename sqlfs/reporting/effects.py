"""How the target moves across a column's bins, in the form that sentences and pictures share."""

from collections import Counter
from dataclasses import dataclass

from sqlfs.results import FeatureResult

_EVENTS = {"true", "yes", "y", "1", "1.0"}
# The mean of fewer rows is mostly noise, so sentences pass over it and pictures mark it.
MIN_ROWS = 20


@dataclass(frozen=True)
class ColumnEffect:
    name: str
    is_ordered: bool
    bins: list[str]
    rows: list[int]
    means: dict[str | None, list[float]]
    """By class, its share in each bin; or under None, a numeric target's mean.

    If there are two classes, only one is listed.
    """

    def average(self, label: str | None) -> float:
        total = sum(mean * rows for mean, rows in zip(self.means[label], self.rows, strict=True))
        return total / sum(self.rows)

    def sentence(self) -> str:
        """The highest and the lowest bin, of the class whose share moves the most."""
        indexes = [index for index, rows in enumerate(self.rows) if rows >= MIN_ROWS]
        indexes = indexes if indexes[1:] else list(range(len(self.rows)))
        ends = {
            label: [pick(indexes, key=means.__getitem__) for pick in (max, min)]
            for label, means in self.means.items()
        }
        label = max(ends, key=lambda c: self.means[c][ends[c][0]] - self.means[c][ends[c][1]])
        means = [self.means[label][end] for end in ends[label]]
        high, low = (mean_text(mean, label) for mean in means)
        if high == low and label is None:
            # A target far from 0, such as a year or a latitude, moves only in its later digits.
            finer = ([f"{mean:,.{digits}g}" for mean in means] for digits in range(5, 15))
            high, low = next((pair for pair in finer if pair[0] != pair[1]), (high, low))
        if high == low:
            return f"on its own it makes no difference ({high} throughout)"
        at_high, at_low = (self.bins[end] for end in ends[label])
        whose = f"{label} is " if len(self.means) > 1 else ""
        return f"{whose}{high} for “{at_high}”, but {low} for “{at_low}”"


def column_effects(result: FeatureResult) -> list[ColumnEffect]:
    """In the order in which the columns were selected."""
    bins: dict[str, dict[int, tuple[str, int]]] = {}
    means: dict[tuple[str, int, str | None], float] = {}
    sizes: Counter[str | None] = Counter()
    for each in result.bin_effects:
        bins.setdefault(each.name, {})[each.position] = each.bin, each.rows
        means[each.name, each.position, each.class_] = each.target_mean
        sizes[each.class_] += round(each.rows * each.target_mean) if each.class_ is not None else 0
    labels = [label for label, _ in sizes.most_common()]
    if len(labels) == 2:
        # Show the class named like "yes" or, if there is none, the rarer one.
        labels = [max(reversed(labels), key=lambda label: str(label).lower() in _EVENTS)]
    numeric = {column.name for column in result.columns if column.kind == "numeric"}
    return [
        ColumnEffect(
            name,
            name in numeric,
            [text for _, (text, _) in sorted(own.items())],
            [rows for _, (_, rows) in sorted(own.items())],
            {c: [means.get((name, position, c), 0) for position in sorted(own)] for c in labels},
        )
        for name, own in bins.items()
    ]


def subject(effect: ColumnEffect, target: str) -> str:
    """What the figures are of."""
    label, *others = effect.means
    if others:
        return f"Share of each class of {target}"
    return f"Average {target}" if label is None else f"Share of rows where {target} is {label}"


def mean_text(value: float, label: str | None) -> str:
    """A percentage if `label` is a class, and a plain number if it is None."""
    if label is None:
        return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:z.4g}"
    return f"{100 * value:.2g}%" if 1e-5 < value < 0.1 else f"{value:.0%}"
