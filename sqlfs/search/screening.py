"""Screens inputs and pairs of them against a model's residuals, for terms worth a closer look."""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.model.binning import FINE
from sqlfs.model.rows import Rows, Split
from sqlfs.model.target import Target
from sqlfs.model.terms import CrossFitted, Term, cross_fit, learnt_term, table_term

POOL = 600
"""Inputs that are tried together, the most promising. Work grows with the square of it."""
MAX_NEW = 12
"""Terms of one kind that a round may add."""
# The products of rows and pairs of inputs that a screening may take: about 20 ms.
_PRODUCTS = 1.5e9


class Residuals:
    """What a model leaves of the target, and the inputs that it uses."""

    def __init__(self, rows: Rows, target: Target, values: Floats, chosen: Sequence[int]) -> None:
        self.rows, self.weights, self.chosen = rows, target.weights, list(chosen)
        self.weighted = np.r_[self.weights[None], values * self.weights]
        self.variance = max(float((values * self.weighted[1:]).sum() / self.weights.sum()), 1e-9)
        # Many classes leave many dimensions, of which the largest stand for all.
        directions = np.linalg.eigh(self.weighted[1:] @ values.T)[1][:, :-3:-1]
        self.leading = (directions.T @ self.weighted[1:]).astype(np.float32)

    def nats(self, fitted: CrossFitted) -> float:
        """The evidence that a table's held-out gain amounts to."""
        return fitted.gain / self.variance / 4 * max((len(self.weighted) - 1) / 2, 1)

    def by_promise(self, *, curved: bool = False) -> Integers:
        """The inputs, by what they tell alone along a line, or also by distance from the mean."""
        linear, weighted = self.rows.linear, self.weighted[1:].T.astype(np.float32)
        scores = np.square(linear @ weighted).sum(1)
        if curved:
            distance = abs(linear).clip(max=2)
            scores += np.square(distance @ weighted).sum(1) / (distance.var(1) + 0.01)
        scores[self.chosen] = np.inf
        return np.argsort(-scores, kind="stable")


def shortlists(rows: Rows, target: Target, splits: Sequence[Split]) -> Mask:
    """By split and input: those that tell most on its training rows, if there are too many."""
    if len(rows.linear) <= 1.5 * POOL:
        return np.ones((len(splits), len(rows.linear)), bool)
    weighted = np.r_[target.weights[None], target.values * target.weights].T.astype(np.float32)
    sums = np.array([rows.linear[:, part] @ weighted[part] for part in rows.slices])
    squares = np.array(
        [np.square(rows.linear[:, part]) @ weighted[part, 0] for part in rows.slices]
    )
    totals = np.array([weighted[part].sum(0) for part in rows.slices])
    listed = np.zeros((len(splits), len(rows.linear)), bool)
    for own, (train, _) in zip(listed, splits, strict=True):
        its, total = sums[train].sum(0), totals[train].sum(0)
        centred = its - its[:, :1] * total / total[0]
        variance = squares[train].sum(0) - its[:, 0] ** 2 / total[0] + 1e-3
        own[np.argsort(-np.square(centred).sum(1) / variance, kind="stable")[:LISTED]] = True
    return listed


LISTED = 400


def find_tables(residuals: Residuals, done: Collection[int]) -> Iterator[Term]:
    """For the inputs that have none yet, and whose bins tell something in other blocks."""
    rows, found = residuals.rows, {}
    inputs = (
        residuals.by_promise(curved=True)
        if len(rows.linear) > 8 * MAX_NEW
        else range(len(rows.linear))
    )
    for index in map(int, inputs[: 8 * MAX_NEW]):
        values = len(rows.distinct(index)[0]) + np.isnan(rows.values[index]).any()
        if (
            index not in done
            and values > 2
            and (index not in rows.categories or values <= 2 * FINE)
        ):
            fits = (
                cross_fit(rows, [rows.bins(index, count)], residuals.weighted)
                for count in (4, FINE)
            )
            found[index] = any(fitted.gain > 0 for fitted in fits)
    telling = [index for index, tells in found.items() if tells][: 5 * MAX_NEW]
    fee = math.log(len(rows.linear) / max(len(found), 1)) if len(rows.linear) > 8 * MAX_NEW else 0
    return filter(None, (table_term(rows, index, fee) for index in telling))


def keys(rows: Rows, integers: Collection[int]) -> list[int]:
    """Inputs with too many values for a table of coefficients, whose values repeat."""
    inputs = [*rows.categories, *sorted(integers)[: 8 * MAX_NEW]]
    return [
        i
        for i in inputs
        if 2 * FINE < len(rows.distinct(i)[0]) < (1 + (i in rows.categories)) * len(rows) / 2
    ]


def key_term(residuals: Residuals, index: int) -> Iterator[Term]:
    """A table with a cell for each value."""
    rows = residuals.rows
    fitted = cross_fit(rows, [rows.bins(index, None)], residuals.weighted)
    if residuals.nats(fitted) > 1:
        yield learnt_term(
            rows, fitted, 0 if index in rows.categories else math.log(len(rows.linear))
        )


def find_twins(residuals: Residuals, pool: Integers) -> Iterator[Term]:
    """Differences of inputs so alike that neither tells what their difference does."""
    rows = residuals.rows
    pool = np.array([index for index in pool if index not in rows.categories], int)
    if len(pool) < 2:
        return
    values = rows.linear[pool]
    few = values[:, :: math.ceil(len(rows) * len(pool) ** 2 / _PRODUCTS)]
    sizes = np.sqrt(np.square(few).sum(1)) + 1e-9
    alike = (few @ few.T / sizes / sizes[:, None]).clip(-1, 1)
    sums = values @ residuals.leading[0] / np.sqrt(np.square(residuals.leading[0]).sum() + 1e-30)
    left = 1 - np.square(alike) + 1e-5
    excess = (
        np.square(sums[:, None] - alike * sums) / left - np.square(sums[:, None]) - np.square(sums)
    )
    excess[(left > 0.5) | np.tri(len(pool), dtype=bool)] = 0
    for place in _best_places(excess, 3):
        one, other = np.unravel_index(place, excess.shape)
        if excess[one, other] > 4 * math.log(len(rows.linear) + 1):
            slopes = np.array([[1, -alike[one, other]]]) / np.sqrt(left[one, other])
            yield Term(
                (int(pool[one]), int(pool[other])), slopes, np.ones(1), math.log(len(rows.linear))
            )


def find_pairs(
    residuals: Residuals, pool: Integers, partners: Sequence[tuple[tuple[int, ...], Floats]]
) -> list[tuple[int, ...]]:
    """Inputs whose product tells: any two of the pool, or one and a partner. The best first.

    A partner is some inputs, and a function of them that is in the model.
    """
    rows = residuals.rows
    contrasts = rows.linear[pool].clip(-1, 1)
    owners: list[tuple[int, ...]] = [(int(index),) for index in pool]
    if len(pool) <= 8 * MAX_NEW:
        curved = [at for at, index in enumerate(pool) if len(rows.distinct(int(index))[0]) > 2]
        ranks = [rows.bins(int(pool[at]), 4).codes for at in curved]
        middles = [(codes == 2) | ((codes == 3) & (codes.max() > 3)) for codes in ranks]
        contrasts = np.r_[
            contrasts, np.reshape(middles, (len(curved), len(rows))).astype(np.float32)
        ]
        owners += [owners[at] for at in curved]
    contrasts -= contrasts.mean(1, keepdims=True)
    stride = math.ceil(len(rows) * len(owners) ** 2 * len(residuals.leading) / _PRODUCTS)
    screens = [
        (
            owners,
            _product_scores(
                contrasts[:, ::stride], contrasts[:, ::stride], residuals.leading[:, ::stride]
            ),
        )
    ]
    if partners:
        functions = np.array([values for _, values in partners], np.float32)
        screens.append(
            ([own for own, _ in partners], _product_scores(functions, contrasts, residuals.leading))
        )
    found: dict[tuple[int, ...], float] = {}
    for firsts, scores in screens:
        for first, second in zip(
            *np.unravel_index(_best_places(scores, 16 * MAX_NEW), scores.shape), strict=True
        ):
            block = tuple(sorted({*firsts[first], *owners[second]}))
            excess = scores[first, second] / 2 - fee(block, residuals)
            if len(block) > len(firsts[first]) and excess > 3:
                found[block] = max(found.get(block, 0), excess)
    return sorted(found, key=lambda block: -found[block])


def _product_scores(first: Floats, second: Floats, residuals: Floats) -> Floats:
    """Each pair's squared score statistic, with a variance that holds for any rows."""
    squares = np.square(residuals).sum(0)
    variance = (np.square(first) * squares) @ np.square(second).T
    sums = sum(np.square((first * each) @ second.T) for each in residuals)
    return np.asarray(sums / (variance + 1e-30) * len(residuals) - len(residuals) + 1)


def _best_places(scores: Floats, count: int) -> Integers:
    flat = -scores.ravel()
    best = np.sort(np.argpartition(flat, min(count, len(flat) - 1))[:count])
    return best[np.argsort(flat[best], kind="stable")]


def fee(block: Collection[int], residuals: Residuals) -> float:
    """Bonferroni's correction, in nats, for all blocks with so many chosen and other inputs."""
    inputs, chosen = len(residuals.rows.linear), len(residuals.chosen)
    old = len(set(block) & set(residuals.chosen))
    return math.log(math.comb(chosen, old) * math.comb(inputs - chosen, len(block) - old))


def block_term(residuals: Residuals, block: dict[int, int]) -> Term | None:
    """A table over some inputs, each with so many bins: with fewer inputs or other bins if better."""
    rows, known = residuals.rows, dict[tuple[tuple[int, int], ...], CrossFitted]()

    def fitted(counts: dict[int, int]) -> CrossFitted:
        if (key := tuple(sorted(counts.items()))) not in known:
            known[key] = cross_fit(rows, [rows.bins(*each) for each in key], residuals.weighted)
        return known[key]

    def worth(counts: dict[int, int]) -> float:
        return residuals.nats(fitted(counts)) - fee(counts, residuals)

    while len(block) > 1:
        fewer = max(({i: n for i, n in block.items() if i != gone} for gone in block), key=worth)
        if worth(fewer) < worth(block):
            break
        block = fewer
    if len(block) < 2 or fitted(block).gain <= 0:
        return None
    for index in list(block):
        levels = {rows.bins(index, count).levels: count for count in (FINE, 4, 2, block[index])}
        block = max((block | {index: count} for count in levels.values()), key=worth)
    if worth(block) <= 0:
        return None
    # The search's own threshold takes care of one new input.
    is_new = not set(block) <= set(residuals.chosen)
    return learnt_term(
        rows, fitted(block), max(fee(block, residuals) - is_new * math.log(len(rows.linear)), 1e-9)
    )
