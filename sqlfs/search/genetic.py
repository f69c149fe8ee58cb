"""The genetic algorithm of the default method: sparse, seeded and elitist."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from sqlfs.preparation.encoded import Subset
from sqlfs.search.history import Cost, History

_POPULATION = 32
_TOURNAMENT = 3
_CROSSOVER_RATE = 0.6
_TRIES_PER_CHILD = 4


@dataclass(frozen=True)
class Genetic:
    stage: str
    pool: Sequence[int]
    """The features that may come and go, the most promising first."""
    held: Subset
    max_size: int
    rng: random.Random
    history: History

    def evolve(
        self, cost: Cost, seeds: Sequence[Subset], evaluations: int, patience: int
    ) -> Subset:
        """The best subset found before the evaluations, or `patience` idle generations, ran out."""
        costs: dict[Subset, float] = {}
        population: list[Subset] = []
        children = [self._cap(seed) for seed in seeds]
        typical = max(len(children[0] - self.held), 1)
        children += [self._draw(typical) for _ in range(_POPULATION - len(children))]
        idle = 0
        while children and idle < patience and len(costs) < max(evaluations, 1):
            children = list(dict.fromkeys(children))[: max(evaluations - len(costs), len(seeds))]
            costs |= zip(children, cost(children), strict=True)
            best_before = population[:1]
            population = sorted(population + children, key=costs.__getitem__)[:_POPULATION]
            idle = idle + 1 if population[:1] == best_before else 0
            fitness = [costs[each] for each in population]
            self.history.record(self.stage, population[0], fitness, len(children))
            bred = (self._breed(population) for _ in range(_TRIES_PER_CHILD * _POPULATION))
            children = [child for child in dict.fromkeys(bred) if child not in costs][:_POPULATION]
        return population[0]

    def _draw(self, size: int) -> Subset:
        """Far fewer columns than a fair coin would give: on wide tables those are all alike."""
        if not self.pool:
            return self.held
        return self._cap(Subset(self._promising() for _ in range(size + self.rng.randrange(3))))

    def _promising(self) -> int:
        return self.pool[int(len(self.pool) * self.rng.random() ** 1.5)]

    def _breed(self, population: Sequence[Subset]) -> Subset:
        rng = self.rng
        mother, father = (
            population[min(rng.randrange(len(population)) for _ in range(_TOURNAMENT))]
            for _ in range(2)
        )
        child = set(mother - self.held)
        if rng.random() < _CROSSOVER_RATE:
            child ^= {feature for feature in sorted(mother ^ father) if rng.random() < 0.5}
        drops, adds = rng.choice([(1, 0), (0, 1), (1, 1), (1, 1), (2, 1)])
        child -= set(rng.sample(sorted(child), min(drops, len(child))))
        if adds and self.pool:
            child.add(self._promising())
        return self._cap(Subset(child))

    def _cap(self, subset: Subset) -> Subset:
        free = sorted(subset - self.held)
        room = self.max_size - len(self.held)
        return self.held.union(free if len(free) <= room else self.rng.sample(free, room))
