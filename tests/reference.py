"""Short, slow and independent versions of what sqlfs computes in SQL."""

import math
from collections import Counter, defaultdict
from datetime import date
from fractions import Fraction
from itertools import combinations, pairwise

import pandas as pd
from hypothesis import strategies as st


def inconsistency(frame, columns, target="y", weights=None):
    groups = defaultdict(Counter)
    for row in frame.to_dict("records"):
        if not pd.isna(row[target]):
            key = tuple(None if pd.isna(row[name]) else row[name] for name in columns)
            groups[key][row[target]] += weights[row[target]] if weights else 1
    return sum(sum(group.values()) - max(group.values()) for group in groups.values())


def balanced_weights(labels):
    counts = Counter(labels)
    return {label: Fraction(1, len(counts) * count) for label, count in counts.items()}


def fewest_columns(frame, tolerance=0.0, keep=(), weights=None):
    columns = [name for name in frame if name != "y"]
    total = 1 if weights else len(frame)
    limit = inconsistency(frame, columns, weights=weights) + tolerance * total + 1e-9
    for size in range(len(columns) + 1):
        for subset in combinations(columns, size):
            if set(keep) <= set(subset) and inconsistency(frame, subset, weights=weights) <= limit:
                return size
    raise AssertionError("all columns always pass")


def entropy(labels):
    return -sum(n / len(labels) * math.log2(n / len(labels)) for n in Counter(labels).values())


def mdl_cuts(values, labels):
    pairs = sorted(zip(values, labels, strict=True))
    values, labels, n = [v for v, _ in pairs], [y for _, y in pairs], len(pairs)
    places = [at for at in range(1, n) if values[at - 1] < values[at]]
    if not places:
        return []

    def left_over(at):
        return round((at * entropy(labels[:at]) + (n - at) * entropy(labels[at:])) / n, 10)

    at = min(places, key=left_over)
    whole, left, right = (len(set(y)) * entropy(y) for y in (labels, labels[:at], labels[at:]))
    cost = math.log2(n - 1) + math.log2(3 ** len(set(labels)) - 2) - (whole - left - right)
    if entropy(labels) - left_over(at) <= cost / n + 1e-9:
        return []
    cut = (values[at - 1] + values[at]) / 2
    return [*mdl_cuts(values[:at], labels[:at]), cut, *mdl_cuts(values[at:], labels[at:])]


def chimerge_cuts(values, labels, threshold):
    def chi_square(*sides):
        rows = [y for side in sides for _, y in side]
        expected = [
            (side, y, len(side) * rows.count(y) / len(rows)) for side in sides for y in set(rows)
        ]
        return round(sum(([y for _, y in s].count(c) - e) ** 2 / e for s, c, e in expected), 9)

    pairs = list(zip(values, labels, strict=True))
    bins = [[pair for pair in pairs if pair[0] == value] for value in sorted(set(values))]
    while len(bins) > 1:
        least, at = min((chi_square(*two), at) for at, two in enumerate(pairwise(bins)))
        if least >= threshold:
            break
        bins[at : at + 2] = [bins[at] + bins[at + 1]]
    return [(max(low)[0] + min(high)[0]) / 2 for low, high in pairwise(bins)]


COLUMN_VALUES = [
    [0, 1],
    [-3, 0, 7, 2**40],
    ["a", "A", "it's", "", "é", None],
    [0.0, -0.0, 1.5, math.inf, -math.inf, math.nan],
    [True, False, None],
]


@st.composite
def tables(draw, most_columns=6, most_rows=40, classes=3, kinds=tuple(COLUMN_VALUES)):
    """Small tables full of ties and duplicates, whose class `y` has at least two values."""
    rows = draw(st.integers(4, most_rows))

    def column(values):
        return draw(st.lists(st.sampled_from(values), min_size=rows, max_size=rows))

    chosen = draw(st.lists(st.sampled_from(kinds), min_size=1, max_size=most_columns))
    frame = pd.DataFrame({f"c{place}": column(values) for place, values in enumerate(chosen)})
    return frame.assign(y=[0, 1, *column(range(draw(st.integers(2, classes))))[2:]])


def predict(model, frame):
    """Each row's number or rate or, as a column for each class, its probabilities."""
    scores = pd.DataFrame([_points(model, row) for row in frame.to_dict("records")], frame.index)
    if not model.classes:
        inverse = {
            "identity": float,
            "log": math.exp,
            "logit": lambda x: (1 + math.tanh(x / 2)) / 2,
        }
        return scores[0].map(inverse[model.link]).clip(model.low, model.high)
    if model.loadings:
        scores = scores @ pd.DataFrame(model.loadings).T
    odds = scores.sub(scores.max(axis=1), axis=0).map(math.exp)
    return odds.div(odds.sum(axis=1), axis=0).set_axis(model.classes, axis=1)


def _points(model, row):
    terms = [model.constant]
    for slope in model.slopes:
        if (value := _as_number(row[slope.name], slope.part)) is not None:
            distance = min(max(value, slope.low), slope.high) - slope.centre
            terms.append([distance * points for points in slope.points])
    for lookup in model.lookups:
        bins = tuple(_bin(axis, row) for axis in lookup.axes)
        terms.append(lookup.points.get(bins, [0] * len(model.constant)))
    return [math.fsum(points) for points in zip(*terms, strict=True)]


def _bin(axis, row):
    value = row[axis.name]
    if axis.values is None:
        number = _as_number(value, axis.part)
        if axis.minus:
            other = _as_number(row[axis.minus], None)
            number = None if None in (number, other) else number - axis.factor * other
        return 0 if number is None else 1 + sum(number > cut for cut in axis.cuts)
    if pd.isna(value):
        value = None
    elif any(isinstance(each, float) for each in axis.values):
        value = _as_number(value, axis.part)
    else:
        value = str(value).lower() if isinstance(value, bool) else str(value)
    return axis.values.index(value) if value in axis.values else len(axis.values)


def _as_number(value, part):
    if pd.isna(value):
        return None
    if isinstance(value, date):
        moment = pd.Timestamp(value)
        parts = {"hour": moment.hour, "weekday": moment.weekday(), "month": moment.month}
        return parts[part] if part else moment.timestamp()
    return float(value.replace("$", "").replace(",", "") if isinstance(value, str) else value)
