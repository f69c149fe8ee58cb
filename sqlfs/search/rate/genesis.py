"""Lanzi's search as published: the GENESIS 5.0 algorithm with its default settings."""

import random
from bisect import bisect
from collections import deque
from collections.abc import Sequence
from itertools import accumulate, compress

from sqlfs.preparation.encoded import Subset
from sqlfs.search.history import Cost, History

POPULATION = 50
TRIALS = 1000
_CROSSOVER_RATE = 0.6
_MUTATION_RATE = 0.001
_SCALING_WINDOW = 5
_MAX_IDLE_GENERATIONS = 2
_MAX_BIAS = 0.99

Bits = tuple[bool, ...]


class Genesis:
    """Minimises a cost over bit strings. There is no penalty on the number of set bits."""

    def __init__(
        self, pool: Sequence[int], held: Subset, max_size: int, rng: random.Random, history: History
    ) -> None:
        self._pool, self._held, self._room = pool, held, max_size - len(held)
        self._rng, self._history = rng, history
        self.best: Subset | None = None
        """The best subset so far, also when `run` is cut short."""

    def run(self, cost: Cost) -> Subset:
        rng = self._rng
        population = [tuple(rng.random() < 0.5 for _ in self._pool) for _ in range(POPULATION)]
        parents: list[Bits | None] = [None] * POPULATION
        worst: deque[float] = deque(maxlen=_SCALING_WINDOW)
        elite, elite_cost = population[0], float("inf")
        trials = idle = 0
        while True:
            population = [self._cap(bits) for bits in population]
            changed = sum(bits != parent for bits, parent in zip(population, parents, strict=True))
            costs = list(cost([self._subset(bits) for bits in population]))
            if min(costs) < elite_cost:
                elite, elite_cost = population[costs.index(min(costs))], min(costs)
            self.best = self._subset(elite)
            self._history.record("lanzi", self.best, costs, changed)
            trials, idle = trials + changed, 0 if changed else idle + 1
            if trials >= TRIALS or idle >= _MAX_IDLE_GENERATIONS or _bias(population) > _MAX_BIAS:
                return self.best

            worst.append(max(costs))
            selected = self._select(population, [max(worst) - each for each in costs])
            population = self._cross([self._mutate(bits) for bits in selected])
            parents = list(selected)
            if elite not in population:
                population[-1] = parents[-1] = elite

    def _subset(self, bits: Bits) -> Subset:
        return self._held.union(compress(self._pool, bits))

    def _cap(self, bits: Bits) -> Bits:
        if sum(bits) <= self._room:
            return bits
        kept = set(self._rng.sample(list(compress(range(len(bits)), bits)), self._room))
        return tuple(index in kept for index in range(len(bits)))

    def _select(self, population: Sequence[Bits], fitness: Sequence[float]) -> list[Bits]:
        """Baker's stochastic universal sampling, then a shuffle."""
        edges = list(accumulate(fitness if any(fitness) else [1.0] * len(fitness)))
        spin = self._rng.random()
        pointers = ((at + spin) / POPULATION * edges[-1] for at in range(POPULATION))
        selected = [population[bisect(edges, each, hi=POPULATION - 1)] for each in pointers]
        self._rng.shuffle(selected)
        return selected

    def _mutate(self, bits: Bits) -> Bits:
        draw = self._rng.random
        return tuple(draw() < 0.5 if draw() < _MUTATION_RATE else bit for bit in bits)

    def _cross(self, population: list[Bits]) -> list[Bits]:
        for index in range(0, int(_CROSSOVER_RATE * POPULATION), 2):
            a, b = population[index : index + 2]
            start, end = sorted(self._rng.sample(range(len(a) + 1), 2))
            population[index] = a[:start] + b[start:end] + a[end:]
            population[index + 1] = b[:start] + a[start:end] + b[end:]
        return population


def _bias(population: Sequence[Bits]) -> float:
    """The mean share of strings that agree with the majority at a position."""
    ones = [sum(position) / len(population) for position in zip(*population, strict=True)]
    return sum(max(share, 1 - share) for share in ones) / len(ones) if ones else 1.0
