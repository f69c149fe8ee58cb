"""Screens inputs against a model's residuals, and makes terms of those that tell."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask, sum_by
from sqlfs.model.binning import COARSE, FINE
from sqlfs.model.learning import CrossFitted, cross_fit, learnt_term
from sqlfs.model.rows import Rows, Split
from sqlfs.model.target import Target
from sqlfs.model.terms import Term, table_term

POOL = 600
"""The most promising inputs, which alone are searched if there are many more. Work grows with
the square of it."""
BINNED = 100
"""The most promising inputs, which alone are binned. Each costs several passes over the rows."""
MAX_NEW = 12
"""Terms of one kind that a round may add."""

Block = Mapping[int, int | None]
"""Some inputs, each with its number of bins; None for one bin a value."""


def shortlists(rows: Rows, target: Target, splits: Sequence[Split]) -> Mask:
    """By split and input: those that tell most on its training rows, if there are too many."""
    listed = np.full((len(splits), len(rows.linear)), len(rows.linear) <= 3 * POOL // 2)
    if listed.all():
        return listed
    weighted = np.r_[target.weights[None], target.values * target.weights].T.astype(np.float32)
    folds = [(rows.linear[:, part], weighted[part]) for part in rows.slices]
    sums = np.array([np.c_[np.square(x) @ w[:, 0], x @ w] for x, w in folds])
    totals = np.array([w.sum(0) for _, w in folds])
    for own, (train, _) in zip(listed, splits, strict=True):
        its, total = sums[train].sum(0), totals[train].sum(0)
        centred = its[:, 1:] - its[:, 1:2] * total / total[0]
        variance = its[:, 0] - its[:, 1] ** 2 / total[0] + 1e-3
        # The splits' lists differ, so half a pool each comes to about a pool in all.
        own[np.argsort(-np.square(centred).sum(1) / variance, kind="stable")[: POOL // 2]] = True
    return listed


class Residuals:
    def __init__(
        self, rows: Rows, target: Target, fitted: Floats | float = 0, chosen: Sequence[int] = ()
    ) -> None:
        """What is left by a model that predicts `fitted` from the `chosen` inputs."""
        self.rows, self.chosen, values = rows, list(chosen), target.values - fitted
        if rows.groups is not None:
            # A fold holds whole groups, whose level no table could learn from the other folds.
            values = rows.centred(values, target.weights, by_fold=True)
        self._weighted = np.r_[target.weights[None], values * target.weights]
        scatter = self._weighted[1:] @ values.T
        self._variance = max(scatter.trace() / target.weights.sum() / max(len(values) / 2, 1), 1e-9)
        self.leading = (np.linalg.eigh(scatter)[1][:, :-3:-1].T @ self._weighted[1:]).astype(
            np.float32
        )
        """The weighted residuals; of many classes, their first two principal components."""
        if rows.groups is not None:
            self.leading -= [_shared_part(each, rows.groups) for each in self.leading]
        self._known: dict[tuple[tuple[int, int | None], ...], tuple[float, float]] = {}

    def by_promise(self, *, curved: bool = False) -> Integers:
        """The chosen inputs, then the others by how well a line, or a U, fits the residuals."""
        linear, weighted = self.rows.linear, self._weighted[1:].T.astype(np.float32)
        scores = np.square(linear @ weighted).sum(1)
        if curved:
            scores += np.square(self.rows.distances @ weighted).sum(1)
        scores[self.chosen] = np.inf
        return np.argsort(-scores, kind="stable")

    def tables(self, done: Collection[int]) -> Iterator[Term]:
        """A table for each input that has none yet, if its bins predict other rows at all."""
        rows, count = self.rows, len(self.rows.linear)
        inputs = self.by_promise(curved=True)[:BINNED].tolist() if count > BINNED else range(count)
        for index in (index for index in inputs if index not in done):
            distinct, counts = rows.distinct(index)
            levels = len(distinct) + (counts.sum() < len(rows))
            has_table = levels > 2 and (levels <= 2 * FINE or index not in rows.categories)
            if has_table and any(self.tested({index: bins})[0] > 0 for bins in (COARSE, FINE)):
                yield from filter(None, [table_term(rows, index, math.log(count / len(inputs)))])

    def keys(self, inputs: Iterable[int]) -> Iterator[int]:
        """The inputs with too many values for a coefficient each. A number's values must repeat."""
        for index in list(dict.fromkeys(inputs))[:BINNED]:
            most = len(self.rows) if index in self.rows.categories else len(self.rows) / 2
            if 2 * FINE < len(self.rows.distinct(index)[0]) < most:
                yield index

    def block(self, block: Block) -> Term | None:
        """A table over the block, with the best bins, and without inputs that add nothing."""
        if len(block) == 2:
            finer = max(block, dict.fromkeys(block, FINE), key=partial(self._evidence, like=block))
            block = self._refined(finer, FINE, COARSE)
        while len(block) > 2 or (len(block) == 2 and self._evidence(block) > 0):
            if (fewer := self._pruned(block)) is block:
                return self.learnt(self._refined(block, FINE, COARSE, 2))
            block = fewer
        return None

    def learnt(self, block: Block) -> Term | None:
        """A table with just these bins, if it is beyond chance."""
        if self._evidence(block) <= 0:
            return None
        # The search's threshold already allows for picking one new input, so the fee need not.
        # It does not allow for trying a number as a key as well as a slope.
        is_paid = not set(block) <= set(self.chosen) and (
            len(block) > 1 or set(block) <= set(self.rows.categories)
        )
        fee = self.fee(block) - is_paid * math.log(len(self.rows.linear))
        return learnt_term(self.rows, self._fitted(block), max(fee, 0))

    def fee(self, inputs: Collection[int]) -> float:
        """Bonferroni's correction in nats, over all blocks with as many chosen and new inputs."""
        chosen, old = len(self.chosen), len(set(inputs) & set(self.chosen))
        others = math.comb(len(self.rows.linear) - chosen, len(inputs) - old)
        return math.log(math.comb(chosen, old) * others)

    def _fitted(self, block: Block) -> CrossFitted:
        axes = [self.rows.bins(*each) for each in sorted(block.items())]
        return cross_fit(self.rows, axes, self._weighted)

    def tested(self, block: Block) -> tuple[float, float]:
        """A table's held-out gain and its design effect."""
        if (key := tuple(sorted(block.items()))) not in self._known:
            fitted = self._fitted(block)
            self._known[key] = fitted.gain, fitted.design_effect
        return self._known[key]

    def _evidence(self, block: Block, like: Block | None = None) -> float:
        """A generous estimate in nats; each search tests the table again.

        Variants are compared under the design effect of one that they are `like`, since any
        further input splits the groups, and so lowers that effect.
        """
        gain, design_effect = self.tested(block)[0], self.tested(like or block)[1]
        return gain / self._variance / design_effect / 2 - self.fee(block)

    def _pruned(self, block: Block) -> Block:
        """The inputs that are missed least go first, each only if the rest do no worse."""
        evidence = partial(self._evidence, like=block)
        for gone in sorted(block, key=lambda index: -evidence(_without(block, index))):
            if len(block) > 1:
                block = max(_without(block, gone), block, key=evidence)
        return block

    def _refined(self, block: Block, *choices: int) -> Block:
        evidence = partial(self._evidence, like=block)
        for index in list(block):
            different = {self.rows.bins(index, n).levels: n for n in (*choices, block[index])}
            block = max(({**block, index: bins} for bins in different.values()), key=evidence)
        return block


def _without(block: Block, gone: int) -> Block:
    return {index: bins for index, bins in block.items() if index != gone}


def _shared_part(values: Floats, groups: Integers) -> Floats:
    """The part of each group's mean to subtract, so that its rows are uncorrelated (Fuller and
    Battese, 1973)."""
    sizes = np.bincount(groups)[groups]
    means, total = sum_by(groups, values)[groups] / sizes, np.square(values).mean() + 1e-30
    within = np.square(values - means).sum() / max((1 - 1 / sizes).sum(), 1)
    # Rows that are all but equal keep a tenth of the variance, or nothing would be left of them.
    within = np.clip(within, total / 10, total)
    return np.asarray(means * (1 - np.sqrt(within / (within + sizes * (total - within)))))
