"""Times to an event, by Cox's model: a count of 0 or 1 over Breslow's cumulative hazard."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by
from sqlfs.model.concordance import concordance
from sqlfs.model.kinds.base import Linear, Regressors
from sqlfs.model.kinds.counts import MAX_SCORE, Counts
from sqlfs.model.rows import Rows


@dataclass(frozen=True)
class Survival(Counts):
    """Its target is the event, and its companion the time's place among all the times."""

    is_stratified: bool = False
    """Whether each fold has a baseline hazard of its own, as it has in time."""

    @classmethod
    def of(cls, rows: Rows, weights: Floats) -> Self:
        places, levels = np.unique(rows.target, return_inverse=True)[1], np.zeros(len(rows.slices))
        own = rows.companion, places.astype(float), weights, rows.fold, levels[None]
        return cls(*own, is_stratified=rows.by_time)

    @cached_property
    def _cells(self) -> tuple[Integers, Floats]:
        """Each row's stratum and time as one number, and by those two the weight of the events."""
        strata, times = self.fold * self.is_stratified, int(self.companion.max()) + 1
        cells, count = strata * times + self.companion.astype(np.intp), (strata.max() + 1) * times
        return cells, sum_by(cells, self.weights * self.target, count).reshape(-1, times)

    def evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        """The partial likelihood, less its saturated value. The hazard is these rows' own."""
        (cells, events), score = self._cells, scores[0].clip(-MAX_SCORE, MAX_SCORE).astype(float)
        risks = np.exp(score)
        leaving = sum_by(cells, self.weights * risks, events.size).reshape(events.shape)
        hazards = events / (leaving[:, ::-1].cumsum(1)[:, ::-1] + 1e-300)
        mean, hazard = hazards.cumsum(1).take(cells) * risks, hazards.take(cells)
        surprise = -np.log(np.where(hazard > 0, hazard, 1)) - score
        # The means add up to the events. Their difference gives each row its true influence.
        return self.target * surprise + mean - self.target, mean[None].astype(np.float32)

    def constant(self, rows: Rows, regressors: Regressors, linear: Linear) -> Floats:
        """The hazard is relative to that of the average row."""
        mean = np.average(regressors.scores(linear), 1, self.weights * rows.is_latest[rows.fold])
        return np.asarray(linear.constants - mean)

    def by_chance(self, loss: float) -> float:
        return 1 / 2

    def figures(self, scores: Floats) -> dict[str, float]:
        weights = self.weights.astype(float)
        return {"concordance": concordance(self.companion, self.target, scores[0], weights)}
