"""Contextual merit straight from its definition, in exact fractions, for small tables."""

import math
from fractions import Fraction

import numpy as np


def column_distances(values):
    """Text is nominal; None and NaN are missing."""
    values = [None if value != value else value for value in values]
    finite = {v for v in values if isinstance(v, int | float) and math.isfinite(v)}
    # Through its text, 0.1 is exactly a tenth.
    exact = {value: Fraction(str(value)) for value in finite}
    half = (max(exact.values()) - min(exact.values())) / 2 if exact else 0

    def distance(a, b):
        if a != b and a in exact and b in exact:
            return min(abs(exact[a] - exact[b]) / half, Fraction(1))
        return Fraction(a != b)

    return np.array([[distance(a, b) for b in values] for a in values])


def reference_merits(columns, classes):
    by_column = np.stack([column_distances(values) for values in columns], axis=-1)
    total = by_column.sum(axis=-1)
    merits = np.zeros(len(columns))
    for row, own in enumerate(classes):
        others = [other for other, label in enumerate(classes) if label != own]
        k = max(1, math.floor(math.log2(len(others))))
        apart = {other: total[row, other] for other in others if total[row, other] >= 1e-100}
        kth = sorted(apart.values())[k - 1] if len(apart) >= k else math.inf
        tied = [other for other in apart if math.isclose(apart[other], kth, rel_tol=1e-9)]
        nearer = [other for other in apart if apart[other] < kth and other not in tied]
        for other in nearer + tied:
            share = (k - len(nearer)) / len(tied) if other in tied else 1
            merits += share * (by_column[row, other] / apart[other] ** 2).astype(float)
    return merits
