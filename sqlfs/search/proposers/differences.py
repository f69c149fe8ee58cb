"""Proposes the differences of near twins, such as cost and revenue, or two dates."""

import math
from collections.abc import Iterator

import numpy as np

from sqlfs.arrays import largest_places
from sqlfs.model.binning import FINE, Bins, quantile_cuts, round_between
from sqlfs.model.learning import learnt_term
from sqlfs.model.rows import Rows
from sqlfs.model.terms import Term
from sqlfs.search.proposers.residuals import stride_for_pairs
from sqlfs.search.proposers.round import MAX_NEW, Round

# Twins share at least this much of their variance.
_SHARED = 0.5
# Only among closer twins is a bend of the difference too fine for a table over both to show.
_SHARED_FOR_A_BEND = 0.95
# Among many twins, as in a spectrum, the best differences are much alike.
_SLOPES = 3


def propose_differences(round: Round) -> Iterator[Term]:
    """A slope where the difference tells more than either twin, and a table where it bends."""
    rows, left = round.residuals.rows, round.residuals.leading[0]
    pool = round.joinable[~np.isin(round.joinable, list(rows.categories))]
    values, penalty = rows.linear[pool], math.log(len(rows.linear))
    few = values[:, :: stride_for_pairs(len(rows), len(pool))]
    few = few / (np.linalg.norm(few, axis=1, keepdims=True) + 1e-9)
    alike, left = (few @ few.T).clip(-1, 1), left / (np.linalg.norm(left) + 1e-15)
    shared = np.triu(np.square(alike), 1)
    apart, scores = 1 - shared + 1e-5, values @ left
    # What the one tells beside the other, less what both tell alone.
    excess = np.square(scores[:, None] - alike * scores) / apart
    excess -= np.square(scores[:, None]) + np.square(scores)
    for one, other in largest_places(excess * (shared > _SHARED), _SLOPES):
        if shared[one, other] > _SHARED and excess[one, other] / 2 > 2 * penalty:
            slopes = np.array([[1, -alike[one, other]]]) / np.sqrt(apart[one, other])
            yield Term((int(pool[one]), int(pool[other])), slopes, np.ones(1), penalty)
    bent = {frozenset(term.inputs) for term in round.known if term.axes and term.axes[0].minus}
    for one, other in largest_places(shared, MAX_NEW):
        twins = sorted([int(pool[one]), int(pool[other])])
        has_part = any(rows.sample.inputs[index].part for index in twins)
        if shared[one, other] < _SHARED_FOR_A_BEND or has_part or frozenset(twins) in bent:
            continue
        distances = abs(values[one] - alike[one, other] * values[other])
        distances = distances.clip(None, 2 * distances.mean())
        distances -= distances.mean()
        if (distances @ left) ** 2 / 2 > 2 * penalty * np.mean(np.square(distances)):
            fitted = round.residuals.cross_fitted(
                [_binned(rows, twins[0], twins[1], alike[one, other])]
            )
            yield from [learnt_term(rows, fitted, penalty)] if fitted.gain > 0 else []


def _binned(rows: Rows, one: int, other: int, correlation: float) -> Bins:
    """The bins of one input less a multiple of the other, in their own units."""
    factor = correlation * rows.spread[one] / rows.spread[other]
    # A factor of 1 reads best, and is taken if it leaves the difference nearly as small.
    if abs(1 - 1 / factor) < math.sqrt(1 - correlation**2) / 4:
        factor = 1
    factor = float(f"{factor:.6g}")
    values = rows.values[one] - factor * rows.values[other]
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    below = quantile_cuts(distinct, counts.astype(float), FINE)
    above = distinct[np.searchsorted(distinct, below) + 1]
    cuts = np.array([*map(round_between, below.tolist(), above.tolist())])
    codes = (1 + np.searchsorted(cuts, values)) * ~np.isnan(values)
    return Bins(one, cuts, codes, minus=(other, factor))
