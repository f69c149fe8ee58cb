"""Lanzi's inconsistency: over a subset's groups, the loss of each group's best constant.

For classes that is the size minus the largest class, and for a number the sum of squares.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from sqlfs.engines.templates import double
from sqlfs.errors import named
from sqlfs.measures.batches import batches
from sqlfs.options import CountOptions, contradiction
from sqlfs.preparation.encoded import TARGET_STEPS, Encoded, Subset, by_label
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.progress import Progress

_MAX_WEIGHT = 2**60
# Sums of squares are rounded to this many steps, so the order in which threads add cannot show.
_MAX_SQUARES = 2**46
# Each group's sum of squares is rounded, so equal subsets may differ by this share.
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Weights:
    """Turns masses into integer counts, whose sums are exact in any order."""

    by_class: tuple[int, ...]
    """Empty for a numeric target."""
    total: int
    """The count at the rate 1."""
    row_count: int
    per_square: float = 0

    def rate(self, count: int) -> float:
        return count / self.total

    def rows(self, count: int) -> int | None:
        """A count as a number of rows of average weight. None for a numeric target."""
        return round(self.rate(count) * self.row_count) if self.by_class else None

    @property
    def sql(self) -> str:
        if set(self.by_class) <= {1}:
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

    @classmethod
    def on(
        cls, encoded: Encoded, rows: LabelledRows, options: CountOptions, progress: Progress
    ) -> Self:
        masses = encoded.class_masses
        if options.class_weight and not encoded.classes:
            raise contradiction(named("class_weight"), "a numeric target, which has no classes")
        if not encoded.classes:
            weights = Weights((), 1, rows.count, _MAX_SQUARES / masses[0] / TARGET_STEPS**2)
            count = cls(encoded, weights, Progress())
            count.weights = replace(weights, total=max(count.of(Subset()), 1))
            count._progress = progress
            return count
        by_class = (1,) * len(masses)
        if options.class_weight:
            each_class = min(math.lcm(*masses), _MAX_WEIGHT // len(masses))
            by_class = tuple(max(each_class // mass, 1) for mass in masses)
        return cls(encoded, Weights(by_class, _weighed(by_class, encoded), rows.count), progress)

    def by_units(self, members: Mapping[int, Sequence[int]]) -> "Inconsistency":
        return Inconsistency(self.encoded.merged(members), self.weights, self._progress)

    def allowed(self, tolerance: float) -> int:
        """A tolerance as a count."""
        share = tolerance if self.encoded.classes else max(tolerance, _ROUNDING)
        # The small addition keeps 0.29 * 100 from rounding down to 28.
        return math.floor(share * self.weights.total + 1e-9)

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
        if not encoded.classes:
            query = "measures/squares_within"
        elif encoded.classes == 2:
            query = "measures/inconsistency_of_two_classes"
            first, second = self.weights.by_class
            weight = f"(cast({first + second} as bigint) * label - {first})"
        hidden = max(round(encoded.hidden_squares * self.weights.per_square), 0)
        for batch in batches(encoded, subsets):
            self._progress.check_time()
            statement = encoded.engine.sql(
                query,
                **batch.keyed(keys=batch.subsets),
                weight=weight,
                total=_weighed(self.weights.by_class, encoded),
                scale=double(self.weights.per_square),
            )
            counts: dict[int, int] = dict(encoded.engine.rows(statement))
            for index, subset in enumerate(batch.subsets, batch.first):
                self.known[subset] = counts.get(index, 0) + hidden


def _weighed(by_class: Sequence[int], encoded: Encoded) -> int:
    return sum(weight * mass for weight, mass in zip(by_class, encoded.class_masses, strict=False))
