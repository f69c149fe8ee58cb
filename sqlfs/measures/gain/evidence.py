"""Random-effects Bayes factors of lookup tables, and the tables shrunk by the same priors.

A table's cells get effects that are independent or, along ordered bins, a random walk. Unlike a
raw gain, the Bayes factor makes a column pay for its cells, so a key cannot win by memorising.
Arrays hold the gradient, the curvature and the variance first, then any axes, then node, row of
the table and bin. Each row has an intercept of its own, which earns nothing. `ordered` is
how many bins are in use if they have an order, and otherwise 0.
"""

import math
from typing import NamedTuple

import numpy as np

from sqlfs.measures.gain.model import Floats

# Prior variances of an effect, in log odds or residual deviations: from decisive to faint.
_VARIANCES = 4.0 ** -np.arange(-1, 6)
_TINY = 1e-12
# The one significance level: a Bayes factor of this many times the number of tests, which pure
# noise reaches in about one table in a hundred.
_ODDS_PER_TEST = 2
# What it takes, in nats, once an input has passed that test in any context.
MIN_EVIDENCE = 1.0


class Posterior(NamedTuple):
    evidence: Floats
    """The log Bayes factor, in nats."""
    table: Floats


class _Filtered(NamedTuple):
    """What the earlier bins say of each, in information form, and their fit."""

    precisions: list[Floats]
    shifts: list[Floats]
    fit: Floats
    steps: list[Floats]


def critical_evidence(tests: int) -> float:
    """Bonferroni's correction."""
    return math.log(_ODDS_PER_TEST * tests)


def without_margin(sums: Floats) -> Floats:
    """Takes out what the bins tell regardless of the row, which leaves the interaction."""
    if sums.shape[-2] == 1:
        return sums
    gradient, curvature, variance = sums
    margin = gradient.sum(-2, keepdims=True) / (curvature.sum(-2, keepdims=True) + _TINY)
    return np.array([gradient - curvature * margin, curvature, variance])


def evidence(sums: Floats, *, ordered: Floats | int = 0) -> Floats:
    precision, shift = _natural(sums)
    walk = _walk(precision, shift, ordered)
    return _over_nodes(_over_priors(_log_factors(precision, shift, walk)))[0]


def posterior(sums: Floats, *, ordered: Floats | int = 0) -> Posterior:
    precision, shift = _natural(sums)
    walk = _walk(precision, shift, ordered)
    factors = _log_factors(precision, shift, walk)
    by_node = _over_priors(factors)
    total, included = _over_nodes(by_node)
    tables = _independent_means(precision, shift)
    if walk:
        tables = np.concatenate([tables, _walk_means(precision, shift, walk)])
    shares = np.exp(factors - by_node) / len(factors) * included
    table = (shares[..., None, None] * tables).sum(0)
    level = (precision * table).sum(-1, keepdims=True) / (precision.sum(-1, keepdims=True) + _TINY)
    return Posterior(total, table - level)


def _natural(sums: Floats) -> tuple[Floats, Floats]:
    """Each cell's likelihood as a precision, and its mean times that."""
    gradient, curvature, variance = sums
    trust = curvature / (variance + _TINY)
    return curvature * trust, gradient * trust


def _variances(like: Floats) -> Floats:
    return _VARIANCES.reshape(-1, *[1] * like.ndim).astype(np.float64)


def _log_factors(precision: Floats, shift: Floats, walk: _Filtered | None) -> Floats:
    """By prior and node."""
    factors = []
    for variance in _VARIANCES:
        damping = 1 / (1 + variance * precision)
        own = (variance * shift**2 * damping + np.log(damping)).sum(-1) / 2
        factors.append(own + _level((precision * damping).sum(-1), (shift * damping).sum(-1)))
    if walk:
        last = walk.precisions[-1] + precision[..., -1], walk.shifts[-1] + shift[..., -1]
        factors += list(walk.fit + _level(*last))
    return (np.array(factors) - _level(precision.sum(-1), shift.sum(-1))).sum(-1)  # type: ignore[no-any-return]


def _level(precision: Floats, shift: Floats) -> Floats:
    """The log likelihood, with an intercept integrated out."""
    return (shift**2 / (precision + _TINY) - np.log(precision + _TINY)) / 2


def _independent_means(precision: Floats, shift: Floats) -> Floats:
    variance = _variances(precision)
    damping = 1 / (1 + variance * precision)
    weight = (precision * damping).sum(-1, keepdims=True) + _TINY
    level = (shift * damping).sum(-1, keepdims=True) / weight
    return variance * damping * (shift - precision * level)  # type: ignore[no-any-return]


def _walk(precision: Floats, shift: Floats, bins: Floats | int) -> _Filtered | None:
    if not np.any(bins):
        return None
    # A walk's variance from each bin to the next. Missing, the first, is as far as the range.
    across = 4 * _variances(precision[..., 0])
    between = across / bins
    steps = [between if at else across for at in range(precision.shape[-1] - 1)]
    return _filter(precision, shift, steps)


def _filter(precision: Floats, shift: Floats, steps: list[Floats]) -> _Filtered:
    """Kalman's filter."""
    own = np.zeros((len(_VARIANCES), *precision.shape[:-1]))
    precisions, shifts = [own], [own]
    for at, step in enumerate(steps):
        known, pull = precisions[-1] + precision[..., at], shifts[-1] + shift[..., at]
        damping = 1 / (1 + step * known)
        precisions.append(known * damping)
        shifts.append(pull * damping)
        own = own + step * pull * shifts[-1] + np.log(damping)
    return _Filtered(precisions, shifts, own / 2, steps)


def _walk_means(precision: Floats, shift: Floats, walk: _Filtered) -> Floats:
    earlier = np.moveaxis(np.array(walk[:2]), 1, -1)
    backward = _filter(precision[..., ::-1], shift[..., ::-1], walk.steps[::-1])
    known, pull = earlier + np.moveaxis(np.array(backward[:2]), 1, -1)[..., ::-1]
    return (pull + shift) / (known + precision + _TINY)  # type: ignore[no-any-return]


def _over_priors(factors: Floats) -> Floats:
    top = factors.max(0)
    return top + np.log(np.exp(factors - top).mean(0))  # type: ignore[no-any-return]


def _over_nodes(by_node: Floats) -> tuple[Floats, Floats]:
    """A spike-and-slab prior, since a column may mark one class of many. Also each node's share."""
    nodes = by_node.shape[-1]
    if nodes == 1:
        return by_node[..., 0], np.ones(by_node.shape)
    slab = np.geomspace(1 / nodes, 0.95, 3).reshape(-1, *[1] * by_node.ndim)
    mixed = np.logaddexp(np.log1p(-slab), np.log(slab) + by_node)
    total = _over_priors(mixed.sum(-1))
    shares = np.exp(mixed.sum(-1) - total)[..., None] / len(slab)
    return total, (shares * np.exp(np.log(slab) + by_node - mixed)).sum(0)
