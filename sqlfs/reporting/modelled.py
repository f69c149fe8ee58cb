"""The model's effect of a column, in the bins and the units of its raw effect."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.measures.effects import PART_NAMES
from sqlfs.reporting.effects import ColumnEffect
from sqlfs.reporting.scorecard import is_joint
from sqlfs.results import Effect, FeatureResult
from sqlfs.results.model import IDENTITY, LOG, Axis, Lookup, Model, Slope

# A range stands for so many values, evenly spaced by the share of its rows that they would have.
_SHARES = (np.arange(16) + 0.5) / 16
# Draws of the other columns, times classes. Their error is then less than a picture can show.
_DRAWS = 256
# Iterative scaling ends when each class's mean is this near its share, or after so many steps.
_NEAR, _STEPS = 1e-4, 100

Value = str | float | None
Means = dict[str | None, list[float]]


class _Column(NamedTuple):
    """Some values that stand for a column's rows."""

    bins: Integers
    shares: Floats
    points: Floats
    """By value, and by class or score; centred."""


def modelled(result: FeatureResult, effects: Sequence[ColumnEffect], count: int) -> list[Means]:
    """For the first few, as `means`: the partial dependence, as if the columns were independent.

    It averages to the overall mean. Pooled values get NaN, and a column without a term of its own
    gets nothing.
    """
    if not (model := result.model):
        return [{} for _ in effects[:count]]
    columns, rng = [_column(result, model, each) for each in effects], np.random.default_rng(0)
    # Under a logit link, the other columns' spread flattens a column's effect on the mean.
    draws = max(_DRAWS // max(len(model.classes), 2), 1)
    steps = (np.arange(draws) + 0.5) / draws
    drawn = [
        x and x.points[rng.permutation(x.shares.cumsum().searchsorted(steps))] for x in columns
    ]
    total, means = sum(each for each in drawn if each is not None), list[Means]()
    for effect, column, own in zip(effects[:count], columns, drawn, strict=False):
        means.append({})
        if column and own is not None:
            is_pooled = [text == "other values" for text in effect.bins]
            for label, each in _predicted(model, effect, column, total - own).items():
                by_bin = np.bincount(column.bins, each) / np.bincount(column.bins)
                means[-1][label] = np.where(is_pooled, np.nan, by_bin).tolist()
    return means


def _column(result: FeatureResult, model: Model, effect: ColumnEffect) -> _Column | None:
    bins = {each.position: each for each in result.bin_effects if each.name == effect.name}
    parts = next((each.parts for each in result.columns if each.name == effect.name), [])
    # The raw effect is that of a date's first part in the model, or of the date itself.
    part = next((each for each in parts if effect.bins[0] in PART_NAMES[each]), None)
    if not (terms := list(_terms(model, effect.name, part))):
        return None
    values = list(_values([bins[at] for at in sorted(bins)], part, is_number=effect.is_ordered))
    flat, counts = [value for own in values for value in own], [*map(len, values)]
    points = np.sum([_points(term, flat, len(model.constant)) for term in terms], 0)
    shares = np.repeat(np.divide(effect.sizes, counts), counts) / sum(effect.sizes)
    return _Column(np.repeat(np.arange(len(values)), counts), shares, points - shares @ points)


def _terms(model: Model, name: str, part: str | None) -> Iterator[Slope | Lookup]:
    yield from (each for each in model.slopes if (each.name, each.part) == (name, part))
    for lookup in model.lookups:
        if (lookup.axes[0].name, lookup.axes[0].part) == (name, part) and not is_joint(lookup):
            yield lookup


def _values(bins: Sequence[Effect], part: str | None, *, is_number: bool) -> Iterator[list[Value]]:
    """By bin, some values that stand for its rows."""
    ranges = [(x.low, x.high, x.rows) for x in bins if x.low is not None and x.high is not None]
    ranges = [each for each in ranges if each[0] < each[1]]
    # The outermost ranges thin out from the density of their neighbours, as tails do.
    tails = {ranges[0]: ranges[1], ranges[-1]: ranges[-2]} if ranges[2:] else {}
    for each in bins:
        if each.low is not None and each.high is not None:
            own, shares = (each.low, each.high, each.rows), _SHARES
            if inner := tails.get(own):
                thinning = (each.high - each.low) / (inner[1] - inner[0]) * inner[2] / each.rows
                shares = shares / (1 + max(thinning - 1, 0) * (1 - shares))
                shares = shares if inner[0] < each.low else 1 - shares
            spread = each.low + shares * (each.high - each.low)
            yield (spread.round() if each.low % 1 == each.high % 1 == 0 else spread).tolist()
        elif each.bin == "missing":
            yield [None]
        elif each.bin == "other values":
            yield [np.inf]
        elif part:
            yield [PART_NAMES[part].index(each.bin)]
        else:
            yield [float(each.bin) if is_number else each.bin]


def _points(term: Slope | Lookup, values: Sequence[Value], width: int) -> Floats:
    """By value, and by class or score. Infinity stands for a key's other values."""
    if isinstance(term, Slope):
        numbers = [term.centre if value in (None, np.inf) else value for value in values]
        clipped = np.array(numbers, float).clip(term.low, term.high)
        return np.outer(clipped - term.centre, term.points)
    none = (0.0,) * width
    return np.array([term.points.get((at,), none) for at in _bins(term.axes[0], values)])


def _bins(axis: Axis, values: Sequence[Value]) -> list[int]:
    if axis.values is None:
        cuts = np.array(axis.cuts)
        return [0 if x in (None, np.inf) else 1 + int(cuts.searchsorted(x)) for x in values]
    wanted = set(values)
    places = {value: at for at, value in enumerate(axis.values) if value in wanted}
    return [places.get(value, len(axis.values)) for value in values]


def _predicted(
    model: Model, effect: ColumnEffect, column: _Column, others: Floats
) -> dict[str | None, Floats]:
    """By label and value. `others` are draws of the sum of the other columns' points."""
    averages = {label: effect.average(label) for label in effect.means}
    (first, mean), (_, shares, points) = next(iter(averages.items())), column
    if model.link == IDENTITY:
        return {first: mean + points[:, 0]}
    if model.link == LOG:
        factors = np.exp(points[:, 0] - points.max())
        return {first: mean * factors / (shares @ factors)}
    sums = points + others[:, None]
    sums = sums @ np.array(model.loadings).T if model.loadings else sums
    # A number from 0 to 1 is like the second of two classes.
    labels: list[str | None] = [*model.classes] or ["", None]
    sums = sums if model.classes else np.insert(sums, 0, 0, axis=-1)
    odds = np.exp(sums - sums.max(-1, keepdims=True)) + 1e-100
    goal = np.array([averages.get(label, (1 - mean) * (len(labels) == 2)) for label in labels])
    for _ in range(_STEPS):
        odds /= odds.sum(-1, keepdims=True)
        if abs((found := shares @ (by_value := odds.mean(0))) - goal).max() < _NEAR:
            break
        odds *= goal / (found + 1e-300)
    return {label: by_value[:, at] for at, label in enumerate(labels) if label in averages}
