"""The genetic search for columns that tell only together, to which no greedy step leads.

A subset is fit if rows that agree on all of it have like residuals. That notices an interaction
among any of its members, so the search starts from large subsets and breeds them down.
"""

import math
import random
from collections.abc import Sequence

import numpy as np

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.measures.batches import Batch
from sqlfs.model.binning import FINE
from sqlfs.preparation.encoded import Encoded, Subset, lay_out
from sqlfs.preparation.profile import FEW_VALUES
from sqlfs.progress import Progress
from sqlfs.search.forward import SHORTLIST
from sqlfs.search.genetic import Genetic
from sqlfs.search.history import History
from sqlfs.search.screening import Residuals

# On so many rows, a block that explains a few percent stands out from chance.
_ROWS = 4000
# Rows times subsets, about 30 ms. A search that has found nothing yet gets up to ten times as many.
_VISITS = 500_000
# Any three of so many inputs meet in some of the first subsets.
_INPUTS = 60


def find_blocks(
    residuals: Residuals,
    pool: Sequence[int],
    seeds: Sequence[Sequence[int]],
    engine: DuckDBEngine,
    rng: random.Random,
    history: History,
    progress: Progress,
) -> list[dict[int, int]]:
    """The subsets that stand out, each with its inputs' numbers of bins. `pool` is the best first."""
    rows, stride = residuals.rows, math.ceil(len(residuals.rows) / _ROWS)
    pool = list(dict.fromkeys([*(index for seed in seeds for index in seed), *pool]))[:_INPUTS]
    if len(pool) < 2:
        return []
    has_few = {i: len(rows.distinct(i)[0]) <= FEW_VALUES or i in rows.categories for i in pool}
    counts = {index: FINE if has_few[index] else 2 for index in pool}
    codes = {index: rows.bins(index, counts[index]).codes[::stride] for index in pool}
    fields = lay_out(
        {i: (int(own.max()).bit_length(), int(own.max()) + 1) for i, own in codes.items()}
    )
    left = residuals.leading[0, ::stride]
    # Whole numbers, whose sums are the same in any order.
    table = {
        "label": np.rint(256 * left / (left.std() or 1)).astype(np.int64),
        "n": np.ones(len(left), np.int64),
    }
    for index, field in fields.items():
        table[f"w{field.word}"] = (
            table.get(f"w{field.word}", 0) | codes[index].astype(np.int64) << field.shift
        )
    # The chance that two rows agree on an input, as a logarithm.
    rarity = {
        i: -math.log(np.square(np.bincount(own) / len(own)).sum()) for i, own in codes.items()
    }
    evaluations = int(
        _VISITS * (1 + 9 / (1 + len(residuals.chosen)) ** 2) / max(len(left), _ROWS / 4)
    )
    first = [Subset(seed) for seed in seeds if set(seed) <= set(pool)]
    first += [_draw(pool, rarity, len(left), rng) for _ in range(evaluations // 2)]
    scores: dict[Subset, float] = {}
    with engine.registered(table) as name:
        encoded = Encoded(engine, name, {index: (field,) for index, field in fields.items()}, 0)

        def cost(subsets: Sequence[Subset]) -> list[float]:
            progress.check_time()
            keyed = Batch(encoded, 0, subsets, Subset(pool)).keyed(keys=subsets)
            scores.update(dict.fromkeys(subsets, 0.0))
            for at, agreement, variance in engine.rows(engine.sql("measures/agreement", **keyed)):
                # Rounded, since threads add the variances in any order.
                scores[subsets[at]] = round(agreement / math.sqrt(variance + 1), 3)
            return [-scores[subset] for subset in subsets]

        Genetic("together", pool, Subset(), FEW_VALUES, rng, history).evolve(
            cost, first, evaluations, SHORTLIST
        )
    best = sorted((s for s in scores if len(s) > 1), key=lambda subset: -scores[subset])
    # Beyond what chance gives the best of so many.
    best = [s for s in best[:SHORTLIST] if scores[s] > math.sqrt(2 * math.log(len(scores))) + 1]
    return [{index: counts[index] for index in sorted(subset)} for subset in best]


def _draw(pool: Sequence[int], rarity: dict[int, float], rows: int, rng: random.Random) -> Subset:
    """Large subsets hold more combinations, and small ones notice fainter signals."""
    room, subset = math.log(rows) - rng.uniform(-1, 3), list[int]()
    for index in rng.sample(pool, min(len(pool), FEW_VALUES)):
        if (room := room - rarity[index]) < 0 and len(subset) > 1:
            break
        subset.append(index)
    return Subset(subset)
