"""Screens all pairs of inputs at once, as matrix products with the residuals."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.binning import COARSE
from sqlfs.model.terms import Term
from sqlfs.search.forward import SHORTLIST
from sqlfs.search.screening import BINNED, Residuals

# Rows times pairs that take about 20 ms. Beyond that, only some of the rows are read.
_PRODUCTS = 1.5e9

Inputs = tuple[int, ...]


def find_twins(residuals: Residuals, pool: Integers) -> Iterator[Term]:
    """The differences of near twins, such as cost and revenue, that tell more than either."""
    rows, left = residuals.rows, residuals.leading[0]
    pool = pool[~np.isin(pool, list(rows.categories))]
    values, fee = rows.linear[pool], math.log(len(rows.linear))
    few = values[:, :: math.ceil(len(rows) * len(pool) ** 2 / _PRODUCTS) or 1]
    few = few / (np.linalg.norm(few, axis=1, keepdims=True) + 1e-9)
    alike = (few @ few.T).clip(-1, 1)
    apart, scores = 1 - np.square(alike) + 1e-5, values @ left / (np.linalg.norm(left) + 1e-15)
    # What the one tells beside the other, less what both tell alone.
    excess = np.square(scores[:, None] - alike * scores) / apart
    excess -= np.square(scores[:, None]) + np.square(scores)
    excess[(apart > 0.5) | np.tri(len(pool), dtype=bool)] = 0
    for one, other in _best_places(excess, SHORTLIST):
        if excess[one, other] / 2 > 2 * fee:
            slopes = np.array([[1, -alike[one, other]]]) / np.sqrt(apart[one, other])
            yield Term((int(pool[one]), int(pool[other])), slopes, np.ones(1), fee)


def find_pairs(
    residuals: Residuals, pool: Integers, partners: Mapping[Inputs, Floats]
) -> list[Inputs]:
    """Inputs whose product tells, the best first: two of the pool, or one and a partner.

    A partner is some inputs, and a function of them that is in the model.
    """
    rows, left = residuals.rows, residuals.leading
    # An input takes part by its value and, among few inputs, also by whether it is mid-range.
    curved = [i for i in pool.tolist() if len(pool) <= BINNED and len(rows.distinct(i)[0]) > 2]
    owners: list[Inputs] = [(index,) for index in (*pool.tolist(), *curved)]
    contrasts = np.empty((len(owners), len(rows)), np.float32)
    rows.linear[pool].clip(-1, 1, out=contrasts[: len(pool)])
    for line, bins in zip(
        contrasts[len(pool) :], (rows.bins(i, COARSE) for i in curved), strict=True
    ):
        line[:] = (bins.codes > 1) & (bins.codes < max(bins.levels - 1, 3))
    contrasts -= contrasts.mean(1, keepdims=True)
    stride = math.ceil(len(rows) * len(owners) ** 2 * len(left) / _PRODUCTS) or 1
    few = np.ascontiguousarray(contrasts[:, ::stride])
    functions = np.reshape([*partners.values()], (len(partners), len(rows))).astype(np.float32)
    found: dict[Inputs, float] = {}
    for firsts, scores in [
        (owners, _product_scores(few, few, left[:, ::stride])),
        (list(partners), _product_scores(functions, contrasts, left)),
    ]:
        for first, second in _best_places(scores, 2 * BINNED):
            block = tuple(sorted({*firsts[first], *owners[second]}))
            nats, fee = scores[first, second] / 2, residuals.fee(block)
            if rows.groups is not None and nats - fee > SHORTLIST:
                nats /= residuals.tested(dict.fromkeys(block, COARSE))[1]
            excess = nats - fee
            if len(block) > len(firsts[first]) and excess > SHORTLIST:
                found[block] = max(found.get(block, 0), excess)
    return sorted(found, key=lambda block: -found[block])


def _product_scores(first: Floats, second: Floats, residuals: Floats) -> Floats:
    """Each pair's squared score statistic, with a variance that holds for any rows."""
    variance = (np.square(first) * np.square(residuals).sum(0)) @ np.square(second).T
    squares = sum(np.square((first * each) @ second.T) for each in residuals)
    return np.asarray(1 + len(residuals) * (squares / (variance + 1e-30) - 1))


def _best_places(scores: Floats, count: int) -> Iterator[tuple[int, int]]:
    flat = -scores.ravel()
    best = (
        np.sort(np.argpartition(flat, count)[:count]) if len(flat) > count else np.arange(len(flat))
    )
    return (divmod(int(at), scores.shape[1]) for at in best[np.argsort(flat[best], kind="stable")])
