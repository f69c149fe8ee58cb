"""A model's residuals on all rows, and the outcome of a test against them."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sqlfs.engines.templates import double
from sqlfs.measures.all_rows.fragments import clipped
from sqlfs.measures.all_rows.scored import Scored
from sqlfs.measures.all_rows.strata import by_group, by_period
from sqlfs.model.fit import Fit
from sqlfs.preparation.dataset import Dataset

# Groups, times or copies are gathered into so many parts, whose spread shows how much their rows
# err alike. With a dozen, not even the plainest effect could stand out.
PARTS = 48
# Where the search has clipped wild errors, this share of the residuals is clipped at either end.
_WILD = 0.05


class Test(NamedTuple):
    """Of one column against the residuals."""

    deviations: float
    """How far it is from chance, as of a standard normal variable."""
    gain: float
    """What it would explain of all rows, as a chi-square beyond its degrees of freedom."""

    @classmethod
    def of(cls, chi_square: float, freedom: float, gain: float) -> "Test":
        """By Wilson and Hilferty's approximation."""
        variance, ratio = 2 / (9 * freedom), max(chi_square, 0) / freedom
        return cls((ratio ** (1 / 3) - 1 + variance) / math.sqrt(variance), max(gain, 0))


class AllResiduals:
    def __init__(self, dataset: Dataset, fit: Fit) -> None:
        self.scored = scored = Scored(dataset, fit)
        self.dataset = dataset
        target = fit.moments.design.target
        rows, engine, self._figures = scored.rows, dataset.rows.engine, dict[str, str]()
        expected = scored.null if scored.has_codes else scored.expected
        for at, (one, other) in enumerate(zip(scored.observed, expected, strict=True)):
            left, sql = one.values - other.values, f"({one.sql} - {other.sql})"
            if target.robust:
                low, high = np.quantile(left, [_WILD, 1 - _WILD]).tolist()
                mean = np.average(left.clip(low, high), weights=rows.natural_weights)
                left, sql = (
                    left.clip(low, high) - mean,
                    f"({clipped(sql, low, high)} - {double(mean)})",
                )
            largest = abs(left).max() or 1
            spread = largest * math.sqrt(
                rows.natural_weights @ np.square(left / largest) / len(rows)
            )
            # A volatile term keeps the planner from slowly copying the model into every sum.
            self._figures[f"r{at}"] = f"weight * {sql} / {double(spread or 1)} + 0 * random()"
        self.names = list(self._figures)
        """Of the residuals, which are weighted, and scaled to a variance of about 1."""
        # A row's own square is a noisy guide to its variance, so the model's has half the say.
        own = target.weights**2 * target.residuals * rows.sample.chances[rows.drawn]
        self.variance_shares = (own / own.sum() + target.weights / target.weights.sum()) / 2
        """By row of the sample: its share of the variance of a sum of residuals over all rows."""
        self.part = None
        """SQL for a number that rows which err alike share, if any do."""
        if rows.groups is not None:
            self.part = by_group(engine, rows, PARTS).sql
        elif rows.by_time:
            self.part = by_period(dataset, rows, PARTS).sql
        elif rows.sample.has_copies:
            self.part = (
                f"{engine.fingerprint([each.column.sql for each in dataset.usable])} % {PARTS}"
            )

    def query(self, values: Mapping[str, str]) -> str:
        """As that of `Scored`, with `part` and the residuals."""
        return self.scored.query({**values, "part": self.part or "0"}, self._figures)
