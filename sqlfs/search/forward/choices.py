"""The units that forward selection chooses from, and the limits on what it may choose."""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by


class Extent(NamedTuple):
    """Of a subset, or as a limit. Extents sort by money first."""

    cost: float = math.inf
    size: float = math.inf

    def is_within(self, limit: "Extent") -> bool:
        return self.cost <= limit.cost and self.size <= limit.size


UNLIMITED = Extent()


class Purchase(NamedTuple):
    units: frozenset[int]
    cost: float
    """Paid once, for using any of the units."""


@dataclass(frozen=True)
class Choices:
    unit_of: Integers
    """By input."""
    sizes: Floats
    """By unit: its number of columns."""
    support: Floats
    """By unit: the share of the rows that differ from its usual value."""
    kept: frozenset[int] = frozenset()
    barred: frozenset[int] = frozenset()
    unfilled: frozenset[int] = frozenset()
    """Those that are barred because the later rows have no values of them."""
    preferred: frozenset[int] = frozenset()
    """These win ties."""
    purchases: tuple[Purchase, ...] = ()

    def without(self, units: Iterable[int]) -> "Choices":
        return replace(self, barred=self.barred.union(units))

    def extent(self, units: Collection[int]) -> Extent:
        paid = [each.cost for each in self.purchases if not each.units.isdisjoint(units)]
        return Extent(total_cost(paid), sum(map(self._sizes.__getitem__, units)))

    @cached_property
    def _sizes(self) -> list[float]:
        return list(self.sizes.tolist())

    def further_costs(self, units: Collection[int]) -> Floats:
        """By unit: what it would cost beside these."""
        unpaid = np.array([each.cost * each.units.isdisjoint(units) for each in self.purchases])
        members, purchases = self._memberships
        return sum_by(members, unpaid[purchases], len(self.sizes))

    @cached_property
    def _memberships(self) -> Integers:
        pairs = [(unit, at) for at, each in enumerate(self.purchases) for unit in each.units]
        return np.array(pairs, np.intp).reshape(-1, 2).T


def total_cost(costs: Iterable[float]) -> float:
    """Rounded, so that 0.1 and 0.2 fit a budget of 0.3."""
    total = sum(costs)
    return total and float(f"{total:.12g}")
