"""Chi-square tests of whether some columns tell about the class, given others."""

import math
from collections.abc import Iterable, Sequence

from sqlfs.engines.templates import balanced
from sqlfs.measures.batches import batches
from sqlfs.preparation.encoded import Encoded, Subset
from sqlfs.progress import Progress

Question = tuple[Subset, Subset]
"""The columns to test, and the columns that are given."""

_FRACTION_DEPTH = 40


class Association:
    """Answers in *surprise*, -ln(p), which still orders p-values too small for a float."""

    def __init__(self, encoded: Encoded, progress: Progress) -> None:
        self.encoded = encoded
        self._progress = progress
        self._known: dict[Question, float] = {}

    def __call__(self, questions: Sequence[Question]) -> list[float]:
        engine = self.encoded.engine
        new = [question for question in dict.fromkeys(questions) if question not in self._known]
        for batch in batches(self.encoded, [tested | given for tested, given in new]):
            self._progress.check_time()
            asked = new[batch.first : batch.first + len(batch.subsets)]
            tested, given = zip(*asked, strict=True)
            keyed = batch.keyed(keys=tested, strata=given)
            alike = [f"a.{name} = b.{name}" for name in keyed["strata"].split(", ")]
            statement = engine.sql(
                "measures/association", **keyed, same_stratum=balanced(alike, "and")
            )
            answers = {
                place: _surprise(*statistics) for place, *statistics in engine.rows(statement)
            }
            for place, question in enumerate(asked, batch.first):
                self._known[question] = answers.get(place, 0.0)
        return [self._known[question] for question in questions]

    def of_each(self, features: Iterable[int], given: Subset) -> dict[int, float]:
        tested = sorted(set(features) - given)
        return dict(zip(tested, self([(Subset([f]), given) for f in tested]), strict=True))


def _surprise(pearson: float, mean: float, variance: float, g: float, freedom: float) -> float:
    """The lesser of two tests: Pearson's overstates rare cells, and G overstates small groups."""
    if variance < 1e-6:
        return 0.0
    scale = variance / (2 * mean)
    least = min(chi_square_surprise(pearson / scale, mean / scale), chi_square_surprise(g, freedom))
    # Threads sum doubles in any order; rounding keeps that from breaking ties.
    return float(f"{round(least, 4):.7g}")


def chi_square_surprise(statistic: float, freedom: float) -> float:
    """-ln of the upper tail, or 0 up to about the mean. SciPy's underflows on large tables."""
    a, x = freedom / 2, statistic / 2
    if x <= a + 1:
        return 0.0
    # Legendre's continued fraction for the upper incomplete gamma function.
    fraction = x + 2 * _FRACTION_DEPTH + 1 - a
    for depth in range(_FRACTION_DEPTH, 0, -1):
        fraction = x + 2 * depth - 1 - a + depth * (a - depth) / fraction
    return max(0.0, x - a * math.log(x) + math.lgamma(a) + math.log(fraction))
