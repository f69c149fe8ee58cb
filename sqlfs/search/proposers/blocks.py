"""The genetic search for columns that tell only together, to which no greedy step leads.

A subset is fit if rows that agree on all of it have like residuals, which is a GROUP BY. That
notices an interaction among any of its members, so large subsets are drawn and then bred down.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.measures.batches import Batch
from sqlfs.model.binning import FINE
from sqlfs.model.terms import Term
from sqlfs.preparation.encoded import BitField, Encoded, Subset, lay_out
from sqlfs.preparation.profile import FEW_VALUES
from sqlfs.search.genetic import Genetic
from sqlfs.search.proposers.residuals import Block, Residuals
from sqlfs.search.proposers.round import MAX_NEW, Breeding, Round

MAX_INPUTS = 12
"""Of one table. With more, no two rows would share a cell."""
# On so many rows, a block that explains a few percent stands out from chance.
_ROWS = 4000
# Among more inputs, a random subset would too seldom hold a whole interaction.
_GENES = 60
# Subsets to try in a round; up to ten times as many while the model has few columns.
_EVALUATIONS = 120
# Generations without a better subset, after which the search ends.
_PATIENCE = 3
# The best subsets are much alike, so few are worth a table.
_TABLES = 3


def propose_blocks(round: Round) -> Iterator[Term]:
    if not (round.fit and round.breeding):
        return
    residuals, fitted = round.residuals, np.flatnonzero(round.fit.terms).tolist()
    terms = [*round.proposed, *(round.known[at] for at in fitted)]
    seeds = list(dict.fromkeys(term.inputs for term in terms if term.inputs[1:]))
    seen, proposed = set(residuals.chosen).union(*seeds), {term.inputs for term in round.proposed}
    for block in _breed(round.breeding, residuals, round.joinable.tolist(), seeds[:MAX_NEW]):
        if (term := residuals.block(block)) and term.inputs not in proposed:
            proposed.add(term.inputs)
            yield replace(term, bred=frozenset(term.inputs) - seen)


def _breed(
    breeding: Breeding, residuals: Residuals, pool: Sequence[int], seeds: Sequence[Sequence[int]]
) -> list[Block]:
    """The subsets that stand out. `pool` has the most promising inputs first."""
    engine, rng, history, progress = breeding
    rows, stride = residuals.rows, math.ceil(len(residuals.rows) / _ROWS)
    pool = list(dict.fromkeys([*(i for seed in seeds for i in seed), *pool]))[:_GENES]
    if len(pool) < 2:
        return []
    # An input's own values if it has few, and otherwise its halves.
    bins = {
        i: FINE if i in rows.categories or len(rows.distinct(i)[0]) <= FEW_VALUES else 2
        for i in pool
    }
    codes = {index: rows.bins(index, bins[index]).codes[::stride] for index in pool}
    table, fields = _packed(codes, residuals.leading[0, ::stride])
    evaluations = int(_EVALUATIONS * (1 + 9 / (1 + len(residuals.chosen)) ** 2))
    first = [Subset(pool).intersection(seed) for seed in (*seeds, pool[:3], pool[:5])]
    scores: dict[Subset, float] = {}
    with engine.registered(table) as name:
        encoded = Encoded(engine, name, {i: (field,) for i, field in fields.items()}, 0)

        def cost(subsets: Sequence[Subset]) -> list[float]:
            progress.check_time()
            scores.update(_agreement(encoded, subsets))
            return [-scores[subset] for subset in subsets]

        genetic = Genetic("together", pool, Subset(), MAX_INPUTS, rng, history)
        genetic.evolve(cost, first + _draw(codes, evaluations // 2, rng), evaluations, _PATIENCE)
    best = sorted((each for each in scores if len(each) > 1), key=lambda each: -scores[each])
    by_chance = math.sqrt(2 * math.log(len(scores)))
    return [{i: bins[i] for i in sorted(s)} for s in best[:_TABLES] if scores[s] > by_chance]


def _agreement(encoded: Encoded, subsets: Sequence[Subset]) -> dict[Subset, float]:
    """How alike the residuals are within each subset's groups, in standard deviations."""
    engine, keyed = encoded.engine, Batch(encoded, 0, subsets, encoded.features).keyed(keys=subsets)
    found = engine.rows(engine.sql("measures/agreement", **keyed))
    scores = {subsets[at]: total / math.sqrt(variance + 1) for at, total, variance in found}
    return dict.fromkeys(subsets, 0.0) | scores


def _draw(codes: Mapping[int, Integers], count: int, rng: random.Random) -> list[Subset]:
    """Random subsets whose groups have from 20 rows down to a third of a row, on average.

    Large subsets hold more combinations, and small ones notice fainter signals.
    """
    rows, subsets = len(next(iter(codes.values()))), []
    # The logarithm of the chance that two rows agree on an input.
    agreement = {i: math.log(np.square(np.bincount(own) / rows).sum()) for i, own in codes.items()}
    for _ in range(count):
        order = rng.sample(list(codes), min(len(codes), MAX_INPUTS))
        group_sizes = math.log(rows) + np.cumsum([agreement[index] for index in order])
        subsets.append(Subset(order[: max((group_sizes > rng.uniform(-1, 3)).sum(), 2)]))
    return subsets


def _packed(
    codes: Mapping[int, Integers], residuals: Floats
) -> tuple[dict[str, Integers], dict[int, BitField]]:
    """The columns of an encoded table. Its label is the residual, in small whole steps."""
    fields = lay_out(
        {i: (int(own.max()).bit_length(), int(own.max()) + 1) for i, own in codes.items()}
    )
    label = np.rint(256 * residuals / (residuals.std() or 1)).astype(np.int64)
    table: dict[str, Integers] = {"label": label, "n": np.ones_like(label)}
    for index, field in fields.items():
        word = table.setdefault(f"w{field.word}", np.zeros_like(label))
        word |= codes[index].astype(np.int64) << field.shift
    return table, fields
