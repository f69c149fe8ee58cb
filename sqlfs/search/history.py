"""The record of a genetic search, a generation at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean

from sqlfs.preparation.encoded import Subset

Cost = Callable[[Sequence[Subset]], Sequence[float]]
"""Scores many subsets at once. Lower is better."""


@dataclass(frozen=True)
class Generation:
    generation: int
    stage: str
    """`core`, `smallest` or `lanzi`. Fitness is a cost, comparable only within a stage."""
    best_fitness: float
    mean_fitness: float
    size: int
    """Of the generation's best subset."""
    evaluations: int
    """Subsets scored up to and including this generation."""


class History:
    def __init__(self) -> None:
        self.generations: list[Generation] = []

    def record(self, stage: str, best: Subset, costs: Sequence[float], evaluated: int) -> None:
        number = len(self.generations)
        evaluated += self.generations[-1].evaluations if self.generations else 0
        self.generations.append(
            Generation(number, stage, min(costs), fmean(costs), len(best), evaluated)
        )
