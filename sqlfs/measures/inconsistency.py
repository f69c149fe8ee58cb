"""Lanzi's inconsistency count: over the groups of a subset, the size minus the largest class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from sqlfs.measures.batches import batches
from sqlfs.preparation.encoded import Encoded, Subset, by_label
from sqlfs.progress import Progress

_MOST_WEIGHT = 2**60


@dataclass(frozen=True)
class Weights:
    """Integer weights of the classes' rows, so that sums are exact in any order."""

    by_class: tuple[int, ...]
    class_counts: tuple[int, ...]

    @classmethod
    def of(cls, class_counts: tuple[int, ...], class_weight: str | None) -> "Weights":
        if class_weight is None:
            return cls((1,) * len(class_counts), class_counts)
        each_class = min(math.lcm(*class_counts), _MOST_WEIGHT // len(class_counts))
        return cls(tuple(each_class // count for count in class_counts), class_counts)

    def total(self, class_counts: Sequence[int]) -> int:
        return sum(w * count for w, count in zip(self.by_class, class_counts, strict=True))

    def rate(self, count: int) -> float:
        return count / self.total(self.class_counts)

    def rows(self, count: int) -> int:
        """A count in rows of average weight."""
        return round(self.rate(count) * sum(self.class_counts))

    @property
    def sql(self) -> str:
        if set(self.by_class) == {1}:
            return "1"
        return by_label([f"cast({weight} as bigint)" for weight in self.by_class])


class Inconsistency:
    """Counts subsets on one work table, each of them once."""

    def __init__(self, encoded: Encoded, weights: Weights, progress: Progress) -> None:
        self.encoded = encoded
        self.weights = weights
        self.known: dict[Subset, int] = {}
        self._progress = progress
        self._held, self._mixed = Subset(), encoded

    def __call__(self, subsets: Sequence[Subset]) -> list[int]:
        new = [subset for subset in dict.fromkeys(subsets) if subset not in self.known]
        self._count(self._mixed, [subset for subset in new if subset >= self._held])
        self._count(self.encoded, [subset for subset in new if not subset >= self._held])
        return [self.known[subset] for subset in subsets]

    def of(self, subset: Subset) -> int:
        return self([subset])[0]

    def focus(self, held: Subset) -> Encoded:
        """Speeds up the subsets that contain `held`. Returns the rows that they still visit."""
        if held > self._held:
            self._held, self._mixed = held, self._mixed.mixed_groups(held)
        return self._mixed

    def _count(self, encoded: Encoded, subsets: Sequence[Subset]) -> None:
        query, weight = "measures/inconsistency", self.weights.sql
        if encoded.classes == 2:
            query = "measures/inconsistency_of_two_classes"
            first, second = self.weights.by_class
            weight = f"(cast({first + second} as bigint) * label - {first})"
        for batch in batches(encoded, subsets):
            self._progress.check_time()
            statement = encoded.engine.sql(
                query,
                **batch.keyed(keys=batch.subsets),
                weight=weight,
                total=self.weights.total(encoded.class_counts),
            )
            counts: dict[int, int] = dict(encoded.engine.rows(statement))
            for place, subset in enumerate(batch.subsets, batch.first):
                self.known[subset] = counts.get(place, 0)
