"""Counts over an exposure, and times to an event, which are counts of 0 or 1 over a hazard."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.model.concordance import concordance
from sqlfs.results.base import COUNTS, SURVIVAL
from sqlfs.validation.examples import Examples

_TINY = 1e-300


@dataclass(frozen=True)
class Counts(Examples):
    """A judge estimates the rate for one unit of exposure."""

    role: ClassVar[str] = "exposure"
    """The option that names the companion."""
    companion: Floats

    @property
    def counts(self) -> Floats:
        return self.targets

    def exposures(self, rates: Floats) -> Floats:
        """What turns the rates into expected counts."""
        return self.companion

    @property
    def floor(self) -> Floats:
        exposure = self.weights @ self.exposures(np.ones(len(self)))
        return np.array([self.weights @ self.counts / (exposure or 1)])

    @property
    def varies(self) -> bool:
        return bool(self.counts.any()) and self.plain.varies

    @cached_property
    def plain(self) -> Examples:
        """Rates weighted by their exposure, which have the Poisson likelihood of the counts."""
        exposures = self.exposures(np.ones(len(self)))
        rates, weights = self.counts / exposures.clip(_TINY), self.weights * exposures
        rows = Examples(self.values, self.levels, rates, 0, weights, self.clusters)
        # A row that is censored before the first event was never at risk.
        return rows.take(exposures > 0)

    def take(self, rows: Mask) -> Self:
        return replace(super().take(rows), companion=self.companion[rows])

    def error(self, estimates: Floats) -> float:
        """Half the mean Poisson deviance."""
        expected = (estimates * self.companion).clip(_TINY)
        ratios = np.log(self.counts.clip(_TINY)) - np.log(expected)
        errors = self.counts * ratios - self.counts + expected
        return float(np.average(errors, weights=self.weights))

    def figures(self, estimates: Floats) -> dict[str, float]:
        return super().figures(estimates * self.companion)


@dataclass(frozen=True)
class Survival(Counts):
    """The targets are times. A judge estimates the hazard, relative to any baseline."""

    role: ClassVar[str] = "event"

    @property
    def counts(self) -> Floats:
        return self.companion

    def exposures(self, rates: Floats) -> Floats:
        """Breslow's cumulative hazard at each row's time. For equal rates it is Nelson-Aalen's."""
        return np.asarray(self._hazards(rates).cumsum()[self._turns])

    @property
    def strata(self) -> Floats:
        return np.where(self.counts, self._turns, -1.0 - self._turns)

    def error(self, estimates: Floats) -> float:
        """Cox's negative partial log likelihood, with Breslow's ties, less its saturated value."""
        chances = (estimates * self._hazards(estimates)[self._turns]).clip(_TINY)
        return float(np.average(-self.counts * np.log(chances), weights=self.weights))

    def figures(self, estimates: Floats) -> dict[str, float]:
        return {"concordance": concordance(self.targets, self.counts, estimates, self.weights)}

    @cached_property
    def _turns(self) -> Integers:
        return np.unique(self.targets, return_inverse=True)[1]

    def _hazards(self, rates: Floats) -> Floats:
        """At each different time, its events over the rates of the rows that reached it."""
        at_risk = np.bincount(self._turns, self.weights * rates)[::-1].cumsum()[::-1]
        events = np.bincount(self._turns, self.weights * self.counts)
        return np.asarray(events / at_risk.clip(_TINY))


OUTCOMES = {COUNTS: Counts, SURVIVAL: Survival}
