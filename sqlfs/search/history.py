"""The record of a genetic search, a generation at a time."""

from collections.abc import Callable, Sequence
from statistics import fmean

from sqlfs.preparation.encoded import Subset
from sqlfs.results import Generation

Cost = Callable[[Sequence[Subset]], Sequence[float]]
"""Scores many subsets at once. Lower is better."""


class History:
    def __init__(self) -> None:
        self.generations: list[Generation] = []

    @property
    def evaluations(self) -> int:
        return self.generations[-1].evaluations if self.generations else 0

    def record(self, stage: str, best: Subset, costs: Sequence[float], evaluated: int) -> None:
        number = len(self.generations)
        evaluated += self.evaluations
        self.generations.append(
            Generation(number, stage, min(costs), fmean(costs), len(best), evaluated)
        )
