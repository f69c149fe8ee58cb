"""How the target moves across a column's bins, in the form that sentences and pictures share."""

import math
from collections import Counter
from dataclasses import dataclass

from sqlfs.errors import plural
from sqlfs.measures.effects import described_class
from sqlfs.reporting.scorecard import direction
from sqlfs.results import Effect, FeatureResult
from sqlfs.results.base import SURVIVAL

# The mean of fewer rows is mostly noise, so sentences pass over it and pictures mark it.
MIN_ROWS = 20
_MIN_RATE = 0.01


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
    sizes: list[float]
    """What each bin's mean is over: its exposure, or else its rows."""
    direction: str | None = None
    """If the column is monotone: how the prediction moves with it."""

    def average(self, label: str | None) -> float:
        total = sum(mean * size for mean, size in zip(self.means[label], self.sizes, strict=True))
        return total / sum(self.sizes)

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
        held = f"; the prediction {self.direction} with it" if self.direction else ""
        return f"{whose}{high} for “{at_high}”, but {low} for “{at_low}”{held}"


def column_effects(result: FeatureResult) -> list[ColumnEffect]:
    """In the order in which the columns were selected."""
    bins: dict[str, dict[int, Effect]] = {}
    means: dict[tuple[str, int, str | None], float] = {}
    sizes: Counter[str | None] = Counter()
    units = _units(result)
    for each in result.bin_effects:
        bins.setdefault(each.name, {})[each.position] = each
        means[each.name, each.position, each.class_] = each.target_mean * units
        sizes[each.class_] += round(each.rows * each.target_mean) if each.class_ is not None else 0
    labels = [label for label, _ in sizes.most_common()]
    if len(labels) == 2:
        labels = [described_class([*map(str, labels)], result.bin_effects)]
    numeric = {column.name for column in result.columns if column.kind == "numeric"}
    return [
        ColumnEffect(
            name,
            name in numeric,
            [own[position].bin for position in sorted(own)],
            [own[position].rows for position in sorted(own)],
            {c: [means.get((name, position, c), 0) for position in sorted(own)] for c in labels},
            [_size(own[position]) for position in sorted(own)],
            direction(result, name, labels[0]),
        )
        for name, own in bins.items()
    ]


def _size(effect: Effect) -> float:
    return effect.rows if effect.exposure is None else effect.exposure


def _units(result: FeatureResult) -> int:
    """How many units of exposure a rate is given for: 5 per 100,000 reads better than 5e-05."""
    if not (result.options.get("exposure") and result.bin_effects):
        return 1
    total = sum(each.target_mean * _size(each) for each in result.bin_effects)
    rate = total / sum(map(_size, result.bin_effects))
    return 1 if rate >= _MIN_RATE else int(10 ** math.ceil(-math.log10(rate)))


def subject(effect: ColumnEffect, result: FeatureResult) -> str:
    """What the figures are of."""
    (label, *others), target = effect.means, result.target
    if result.task == SURVIVAL:
        return "Events against those expected at average risk"
    if exposure := result.options.get("exposure"):
        unit = "second" if result.sql_types.get(exposure, "").startswith("INTERVAL") else "unit"
        per = unit if (units := _units(result)) == 1 else plural(units, unit)
        return f"Rate of {target} per {per} of {exposure}"
    if others:
        return f"Share of each class of {target}"
    return f"Average {target}" if label is None else f"Share of rows where {target} is {label}"


def mean_text(value: float, label: str | None) -> str:
    """A percentage if `label` is a class, and a plain number if it is None."""
    if label is None:
        return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:z.4g}"
    return f"{100 * value:.2g}%" if 1e-5 < value < 0.1 else f"{value:.0%}"
