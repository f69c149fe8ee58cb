"""A model's residuals, against which proposers screen inputs and learn tables."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import partial

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by
from sqlfs.model.binning import COARSE, FINE, Bins
from sqlfs.model.kinds.base import Target
from sqlfs.model.learning import CrossFitted, cross_fit, learnt_term
from sqlfs.model.rows import Rows
from sqlfs.model.terms import Term

BINNED = 100
"""The most promising inputs, which alone are binned. Each costs several passes over the rows."""
# Rows times pairs that take about 20 ms.
_PRODUCTS = 1.5e9
_BINNINGS = FINE, COARSE, 2

Block = Mapping[int, int | None]
"""Some inputs, each with its number of bins; None for one bin a value."""


class Residuals:
    def __init__(
        self, rows: Rows, target: Target, fitted: Floats | float = 0, chosen: Sequence[int] = ()
    ) -> None:
        """What is left by a model that predicts `fitted` from the `chosen` inputs."""
        self.rows, self.target, self.chosen = rows, target, list(chosen)
        values = target.values - fitted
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

    def block(self, block: Block) -> Term | None:
        """A table over the block, with the best bins, and without inputs that add nothing."""
        if len(block) == 2:
            finer = max(block, dict.fromkeys(block, FINE), key=partial(self._evidence, like=block))
            block = self._refined(finer, FINE, COARSE)
        while len(block) > 2 or (len(block) == 2 and self._evidence(block) > 0):
            if (fewer := self._pruned(block)) is block:
                # Each input's bins are picked from up to three, which must be paid for too.
                options = ({self.rows.bins(i, n).levels for n in _BINNINGS} for i in block)
                return self.learnt(
                    self._refined(block, *_BINNINGS), sum(math.log(len(o)) for o in options)
                )
            block = fewer
        return None

    def learnt(self, block: Block, handicap: float = 0) -> Term | None:
        """A table with just these bins, if it is beyond chance by `handicap` nats."""
        if self._evidence(block) <= handicap:
            return None
        # The search's threshold already allows for picking one new input, so this need not.
        # It does not allow for trying a number as a key as well as a slope.
        is_paid = not set(block) <= set(self.chosen) and (
            len(block) > 1 or set(block) <= set(self.rows.categories)
        )
        penalty = self.multiplicity_penalty(block) - is_paid * math.log(len(self.rows.linear))
        return learnt_term(self.rows, self._fitted(block), max(penalty, 0) + handicap)

    def multiplicity_penalty(self, inputs: Collection[int]) -> float:
        """Bonferroni's correction in nats, over all blocks with as many chosen and new inputs."""
        chosen, old = len(self.chosen), len(set(inputs) & set(self.chosen))
        others = math.comb(len(self.rows.linear) - chosen, len(inputs) - old)
        return math.log(math.comb(chosen, old) * others)

    def cross_fitted(self, axes: Sequence[Bins]) -> CrossFitted:
        return cross_fit(self.rows, axes, self._weighted)

    def _fitted(self, block: Block) -> CrossFitted:
        return self.cross_fitted([self.rows.bins(*each) for each in sorted(block.items())])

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
        return gain / self._variance / design_effect / 2 - self.multiplicity_penalty(block)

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


def stride_for_pairs(rows: int, inputs: int) -> int:
    """Of how many rows to read one, when all pairs of so many inputs are multiplied."""
    return math.ceil(rows * inputs**2 / _PRODUCTS) or 1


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
