"""Screens all pairs of inputs at once, as matrix products with the residuals."""

from collections.abc import Iterator, Mapping

import numpy as np

from sqlfs.arrays import Floats, Integers, largest_places
from sqlfs.model.binning import COARSE
from sqlfs.model.fit import Fit
from sqlfs.model.terms import Term
from sqlfs.search.proposers.residuals import BINNED, Residuals, stride_for_pairs
from sqlfs.search.proposers.round import MAX_NEW, Round

# In nats beyond the multiplicity penalty: a pair with less seldom holds up as a table.
_LEAST_EXCESS = 3
# The model's blocks that may grow by one input.
_GROWING = 3

Inputs = tuple[int, ...]


def propose_pairs(round: Round) -> Iterator[Term | None]:
    if round.fit and len(round.joinable):
        monotone = round.residuals.rows.monotone
        partners = {own: x for own, x in _partners(round.fit) if monotone.isdisjoint(own)}
        pairs = _find_pairs(round.residuals, round.joinable, partners)
        yield from (round.residuals.block(dict.fromkeys(p, COARSE)) for p in pairs[:MAX_NEW])


def _partners(fit: Fit) -> Iterator[tuple[Inputs, Floats]]:
    """The model's first inputs and blocks, each with its fitted effect, to try in products."""
    design, places = fit.moments.design, dict[Inputs, list[int]]()
    for place, term in enumerate(design.term_of[fit.at].tolist()):
        places.setdefault(design.terms[term].inputs, []).append(place)
    singles, blocks = [own for own in places if not own[1:]], [own for own in places if own[1:]]
    for inputs in (*singles[:MAX_NEW], *blocks[:_GROWING]):
        leading = np.linalg.svd(fit.beta[places[inputs]], full_matrices=False)[0][:, 0]
        yield inputs, leading.astype(np.float32) @ design.functions[fit.at[places[inputs]]]


def _find_pairs(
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
    stride = stride_for_pairs(len(rows) * len(left), len(owners))
    few = np.ascontiguousarray(contrasts[:, ::stride])
    functions = np.reshape([*partners.values()], (len(partners), len(rows))).astype(np.float32)
    found: dict[Inputs, float] = {}
    for firsts, scores in [
        (owners, _product_scores(few, few, left[:, ::stride])),
        (list(partners), _product_scores(functions, contrasts, left)),
    ]:
        for first, second in largest_places(scores, 2 * BINNED):
            block = tuple(sorted({*firsts[first], *owners[second]}))
            excess = scores[first, second] / 2 - residuals.multiplicity_penalty(block)
            if len(block) > len(firsts[first]) and excess > _LEAST_EXCESS:
                found[block] = max(found.get(block, 0), excess)
    return sorted(found, key=lambda block: -found[block])


def _product_scores(first: Floats, second: Floats, residuals: Floats) -> Floats:
    """Each pair's squared score statistic, with a variance that holds for any rows."""
    variance = (np.square(first) * np.square(residuals).sum(0)) @ np.square(second).T
    squares = sum(np.square((first * each) @ second.T) for each in residuals)
    return np.asarray(1 + len(residuals) * (squares / (variance + 1e-30) - 1))
