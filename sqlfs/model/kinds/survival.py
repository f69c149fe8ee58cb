"""Times to an event, by Cox's model: a count of 0 or 1 over Breslow's cumulative hazard."""

from functools import cached_property
from typing import Self

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by
from sqlfs.model.concordance import concordance
from sqlfs.model.kinds.base import Linear, Regressors
from sqlfs.model.kinds.counts import MAX_SCORE, Counts
from sqlfs.model.rows import Rows


class Survival(Counts):
    """Its target is the event, and its companion the time's place among all the times."""

    @classmethod
    def of(cls, rows: Rows, weights: Floats) -> Self:
        places = np.unique(rows.target, return_inverse=True)[1].astype(float)
        return cls(rows.companion, places, weights, rows.fold, np.zeros((1, len(rows.slices))))

    @cached_property
    def _events(self) -> tuple[Integers, Floats]:
        """Each row's place, and the weight of the events at each."""
        places = self.companion.astype(np.intp)
        return places, sum_by(places, self.weights * self.target)

    def evaluate(self, scores: Floats) -> tuple[Floats, Floats]:
        """The partial likelihood, less its saturated value. The hazard is these rows' own."""
        (places, events), score = self._events, scores[0].clip(-MAX_SCORE, MAX_SCORE).astype(float)
        risks = np.exp(score)
        hazards = events / (sum_by(places, self.weights * risks)[::-1].cumsum()[::-1] + 1e-300)
        mean = hazards.cumsum()[places] * risks
        surprise = -np.log(np.where(hazards > 0, hazards, 1))[places] - score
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
