"""Finds the core: the subset with the most evidence, less a penalty for each column."""

import math
import random
from collections.abc import Iterable, Mapping, Sequence

from sqlfs.measures.association import Association
from sqlfs.measures.evidence import Evidence
from sqlfs.measures.interactions import find_interactions
from sqlfs.preparation.encoded import Encoded, Subset
from sqlfs.progress import Progress
from sqlfs.search.climb import climb
from sqlfs.search.genetic import Genetic
from sqlfs.search.history import Cost, History

SAMPLE_ROWS = 30_000

_SMALL_SAMPLE_ROWS = 2_500
_SCAN_VISITS = 3_000_000
_SCAN_VISITS_PER_CELL = 10
_MOST_SCAN_VISITS = 40_000_000
_ROOMY_CORE_GROUPS = 8
_GENETIC_VISITS = 2_000_000
_MOST_EVALUATIONS = 600
_PATIENCE = 4
_NOTABLE = -math.log(0.02)
_LEAD_VISITS = 120_000
_MOST_LEADS = 32
_LEADS_ON_ALL_ROWS = 4
_ROUNDS = 8
_ROUNDS_ON_ALL_ROWS = 3


def strongest(surprises: Mapping[int, float], bar: float = -1) -> list[int]:
    """The features whose surprise exceeds a bar, the highest first."""
    return sorted((f for f in surprises if surprises[f] > bar), key=lambda f: (-surprises[f], f))


class CoreSearch:
    """Searches on a sample, then lets all rows correct the answer."""

    def __init__(
        self, test: Association, max_size: int, seed: int, history: History, progress: Progress
    ) -> None:
        self.core = Subset()
        """The best so far, also when `run` is cut short."""
        self.interacting = Subset()
        """Columns that were found beyond chance together."""
        self._test, self._max_size, self._seed = test, max_size, seed
        self._history, self.progress = history, progress
        self._rng = random.Random(seed)
        self._features = sorted(test.encoded.features)
        self._penalty = math.log(max(len(self._features), 2)) / 2
        self._significant = math.log(len(self._features) / 0.025)
        encoded = test.encoded
        self.sample = encoded.sample(SAMPLE_ROWS, seed) if encoded.stored > SAMPLE_ROWS else encoded

    def run(self) -> None:
        on_all_rows = self.sample is self._test.encoded
        test = self._test if on_all_rows else Association(self.sample, self.progress)
        leads = self._grow(test)
        if self._evolve(leads):
            self._grow(test)
        if not on_all_rows:
            self.progress.report("Checking the core on all rows", 0.55)
            self._confirm()

    def cost_on(self, encoded: Encoded) -> Cost:
        evidence = Evidence(encoded, self.progress)
        return lambda subsets: [
            self._penalty * len(subset) - nats
            for subset, nats in zip(subsets, evidence(subsets), strict=True)
        ]

    def _grow(self, test: Association) -> list[int]:
        """Climbs among the most promising columns until none is left. Returns all that were."""
        all_leads: list[int] = []
        for _ in range(_ROUNDS):
            surprises = test.of_each(self._features, self.core)
            wanted = max(_LEAD_VISITS // self.sample.stored, len(strongest(surprises, _NOTABLE)))
            leads = strongest(surprises)[: min(wanted, _MOST_LEADS)]
            all_leads += leads
            if self._improve(self.sample, leads, wide_moves=True):
                continue
            unremarkable = [f for f in surprises if surprises[f] <= self._significant]
            blocks = self._scan(test, unremarkable)
            all_leads += sorted(Subset().union(*blocks))
            if not (blocks and self._improve(self.sample, leads, blocks, wide_moves=True)):
                break
        return list(dict.fromkeys(all_leads))

    def _scan(self, test: Association, pool: Sequence[int]) -> list[Subset]:
        """Many blocks on few rows find strong interactions; fewer on more rows, faint ones."""
        encoded = test.encoded
        cells = min(encoded.stored, _SMALL_SAMPLE_ROWS) * len(pool)
        visits = min(_SCAN_VISITS + _SCAN_VISITS_PER_CELL * cells, _MOST_SCAN_VISITS)
        # A core with many groups leaves less to find, and less room to find it in.
        visits //= 8 if self.sample.groups(self.core) > _ROOMY_CORE_GROUPS else 1
        blocks = []
        if encoded.stored > 2 * _SMALL_SAMPLE_ROWS:
            with encoded.sample(_SMALL_SAMPLE_ROWS, self._seed + 1) as few:
                on_few = Association(few, self.progress)
                blocks = find_interactions(on_few, pool, self.core, visits, self._rng)
        blocks = blocks or find_interactions(test, pool, self.core, visits, self._rng)
        self.interacting = self.interacting.union(*blocks)
        return blocks

    def _improve(
        self,
        encoded: Encoded,
        leads: Iterable[int],
        blocks: Sequence[Subset] = (),
        *,
        wide_moves: bool = False,
    ) -> bool:
        before = self.core
        starts = [before, *(before | block for block in blocks), *blocks]
        starts = [start for start in starts if len(start) <= self._max_size]
        pool = sorted(before.union(leads, *blocks))
        with encoded.narrow(pool) as narrow:
            cost = self.cost_on(narrow)
            costs = cost(starts)
            start = starts[costs.index(min(costs))]
            self.core = climb(cost, start, pool, self._max_size, wide_moves=wide_moves)
        return self.core != before

    def _evolve(self, leads: Sequence[int]) -> bool:
        before = self.core
        pool = list(dict.fromkeys([*sorted(before), *leads]))
        with self.sample.narrow(pool) as narrow:
            cost = self.cost_on(narrow)
            genetic = Genetic("core", pool, Subset(), self._max_size, self._rng, self._history)
            evaluations = min(_GENETIC_VISITS // narrow.stored, _MOST_EVALUATIONS)
            self.core = genetic.evolve(cost, [before], evaluations, _PATIENCE)
        return self.core != before

    def _confirm(self) -> None:
        """Adds what is too rare or too faint to show in the sample, and drops its flukes."""
        alone = strongest(self._test.of_each(self._features, Subset()), self._significant)
        for _ in range(_ROUNDS_ON_ALL_ROWS):
            given = strongest(self._test.of_each(self._features, self.core), self._significant)
            leads = [f for f in dict.fromkeys(given + alone) if f not in self.core]
            if not self._improve(self._test.encoded, leads[:_LEADS_ON_ALL_ROWS]):
                break
