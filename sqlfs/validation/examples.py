"""Rows in memory, as a judge learns from them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask
from sqlfs.preparation.sample.folds import deal

_WATCHED_PART = 6


@dataclass(frozen=True)
class Examples:
    values: Floats
    """Rows by columns: numbers, or the codes of nominal values; NaN where missing."""
    levels: Integers
    """How many codes each nominal column has; 0 for a numeric one."""
    targets: Floats
    """Numbers, or the codes of classes."""
    n_classes: int
    """0 for a numeric target."""
    weights: Floats
    clusters: Integers
    """Rows of one cluster, such as copies or a group, are never parted."""

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def labels(self) -> Integers:
        return self.targets.astype(np.intp)

    @property
    def unequal_weights(self) -> Floats | None:
        """With a mean of 1; None if they are all equal, which libraries handle faster."""
        return self.weights / self.weights.mean() if np.ptp(self.weights) else None

    @property
    def floor(self) -> Floats:
        """The prediction from no column: the mean, or the class shares with Jeffreys's prior."""
        if not self.n_classes:
            return np.array([np.average(self.targets, weights=self.weights)])
        counts = np.bincount(self.labels, self.unequal_weights, self.n_classes) + 0.5
        return np.asarray(counts / counts.sum())

    @property
    def varies(self) -> bool:
        """Whether there is anything to learn."""
        return bool(np.ptp(self.targets))

    @property
    def plain(self) -> "Examples":
        """As a model that knows only targets and weights must get them."""
        return self

    @property
    def strata(self) -> Floats:
        """What the parts of a split should be alike in."""
        return self.targets

    def error(self, estimates: Floats) -> float:
        """The loss of estimated numbers."""
        return float(np.average((estimates - self.targets) ** 2, weights=self.weights))

    def figures(self, estimates: Floats) -> dict[str, float]:
        """What is reported of estimated numbers, beside D2."""
        return {"mae": float(np.average(abs(estimates - self.targets), weights=self.weights))}

    def take(self, rows: Mask) -> Self:
        parts = {n: getattr(self, n)[rows] for n in ("values", "targets", "weights", "clusters")}
        return replace(self, **parts)

    def deal(self, parts: int, seed: int) -> Integers:
        """Each row's part, when the clusters are shuffled and dealt out stratum by stratum."""
        return deal(self.clusters, self.strata, parts, np.random.default_rng(seed))

    def watched(self, seed: int) -> Mask:
        """Rows held back for tuning, of classes that the rest have too. A tiny table has none."""
        mask = self.deal(_WATCHED_PART, seed) == _WATCHED_PART - 1
        if self.n_classes:
            mask &= np.isin(self.targets, self.targets[~mask])
        return np.asarray(mask)
