"""The genetic search for columns that tell only together, to which no greedy step leads.

A subset is fit if rows that agree on all of it have like residuals, which is a GROUP BY. That
notices an interaction among any of its members, so large subsets are drawn and then bred down.
"""

import math
import random
from collections.abc import Mapping, Sequence

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.measures.batches import Batch
from sqlfs.model.binning import FINE
from sqlfs.preparation.encoded import BitField, Encoded, Subset, lay_out
from sqlfs.preparation.profile import FEW_VALUES
from sqlfs.progress import Progress
from sqlfs.search.forward import MAX_ITEMS, SHORTLIST
from sqlfs.search.genetic import Genetic
from sqlfs.search.history import History
from sqlfs.search.screening import MAX_NEW, Block, Residuals

# On so many rows, a block that explains a few percent stands out from chance.
_ROWS = 4000
# Subsets to try in a round; up to ten times as many while the model has few columns.
_EVALUATIONS = 120


class Together:
    def __init__(
        self, engine: DuckDBEngine, rng: random.Random, history: History, progress: Progress
    ) -> None:
        self._engine, self._rng, self._history, self._progress = engine, rng, history, progress

    def find(
        self, residuals: Residuals, pool: Sequence[int], seeds: Sequence[Sequence[int]]
    ) -> list[Block]:
        """The subsets that stand out. `pool` has the most promising inputs first."""
        rows, stride = residuals.rows, math.ceil(len(residuals.rows) / _ROWS)
        pool = list(dict.fromkeys([*(i for seed in seeds for i in seed), *pool]))[:MAX_ITEMS]
        if len(pool) < 2:
            return []
        # An input's own values if it has few, and otherwise its halves.
        bins = {
            i: FINE if i in rows.categories or len(rows.distinct(i)[0]) <= FEW_VALUES else 2
            for i in pool
        }
        codes = {index: rows.bins(index, bins[index]).codes[::stride] for index in pool}
        table, fields = _packed(codes, residuals.leading[0, ::stride])
        if rows.groups is not None:
            table["n"] = rows.groups[::stride]  # Every row has the mass 1, so `n` is free.
        evaluations = int(_EVALUATIONS * (1 + 9 / (1 + len(residuals.chosen)) ** 2))
        first = [Subset(pool).intersection(seed) for seed in (*seeds, pool[:3], pool[:5])]
        scores: dict[Subset, float] = {}
        with self._engine.registered(table) as name:
            encoded = Encoded(self._engine, name, {i: (field,) for i, field in fields.items()}, 0)

            def cost(subsets: Sequence[Subset]) -> list[float]:
                scores.update(self._agreement(encoded, subsets, rows.groups is not None))
                return [-scores[subset] for subset in subsets]

            genetic = Genetic("together", pool, Subset(), MAX_NEW, self._rng, self._history)
            genetic.evolve(
                cost, first + self._draw(codes, evaluations // 2), evaluations, SHORTLIST
            )
        best = sorted((each for each in scores if len(each) > 1), key=lambda each: -scores[each])
        by_chance = math.sqrt(2 * math.log(len(scores)))
        return [{i: bins[i] for i in sorted(s)} for s in best[:SHORTLIST] if scores[s] > by_chance]

    def _agreement(
        self, encoded: Encoded, subsets: Sequence[Subset], is_grouped: bool
    ) -> dict[Subset, float]:
        """How alike the residuals are within each subset's groups, in standard deviations."""
        self._progress.check_time()
        keyed = Batch(encoded, 0, subsets, encoded.features).keyed(keys=subsets)
        if is_grouped:
            keyed["masked"] = self._engine.sql("measures/summed_by_group", **keyed)
        found = self._engine.rows(self._engine.sql("measures/agreement", **keyed))
        scores = {subsets[at]: total / math.sqrt(variance + 1) for at, total, variance in found}
        return dict.fromkeys(subsets, 0.0) | scores

    def _draw(self, codes: Mapping[int, Integers], count: int) -> list[Subset]:
        """Random subsets whose groups have from 20 rows down to a third of a row, on average.

        Large subsets hold more combinations, and small ones notice fainter signals.
        """
        rows, subsets = len(next(iter(codes.values()))), []
        # The logarithm of the chance that two rows agree on an input.
        agreement = {
            i: math.log(np.square(np.bincount(own) / rows).sum()) for i, own in codes.items()
        }
        for _ in range(count):
            order = self._rng.sample(list(codes), min(len(codes), MAX_NEW))
            group_sizes = math.log(rows) + np.cumsum([agreement[index] for index in order])
            subsets.append(Subset(order[: max((group_sizes > self._rng.uniform(-1, 3)).sum(), 2)]))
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
