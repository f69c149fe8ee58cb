"""What forward selection chooses from, and what it finds.

It buys *items*. An item is a column, a family of columns, or the columns that share one cost.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.model.fit import Fit


@dataclass(frozen=True)
class Market:
    item_of: Integers
    """By input."""
    prices: Floats
    """By item: its number of columns, or its cost. Infinite for one that may not enter."""
    support: Floats
    """By item: the share of the rows that differ from its usual value."""
    kept: frozenset[int] = frozenset()

    def without(self, items: Iterable[int]) -> "Market":
        prices = self.prices.copy()
        prices[list(items)] = np.inf
        return replace(self, prices=prices)

    def price(self, items: Iterable[int]) -> float:
        # Rounded, so that 0.1 and 0.2 fit a budget of 0.3.
        return round(sum(map(self.prices.item, items)), 9)


class State(NamedTuple):
    items: tuple[int, ...]
    """In their order of entry."""
    fit: Fit


@dataclass
class Path:
    peak: Floats
    """By item: its highest evidence in any context."""
    best: dict[float, State] = field(default_factory=dict)
    """By price, the cheapest first."""
    decisive: set[int] = field(default_factory=set)
    """Rare flags that decide the target in the rows where they are set."""

    def within(self, price: float) -> State:
        """The best state that costs no more, or else the cheapest."""
        cheapest = next(iter(self.best))
        return self.best[next((own for own in reversed(self.best) if own <= price), cheapest)]

    def add(self, price: float, state: State) -> None:
        """Drops the states that cost more and are no better."""
        dearer = [(own, self.best.pop(own)) for own in list(self.best) if own >= price]
        better = {own: each for own, each in dearer if each.fit.loss < state.fit.loss}
        self.best |= {price: state} | better

    def pin(self, single: State) -> None:
        self.best = dict(sorted((self.best | {1: single}).items()))

    def is_record(self, price: float, loss: float) -> bool:
        """Whether a loss is lower, beyond rounding, than any at this price or less."""
        is_cheapest = price < next(iter(self.best), math.inf)
        return is_cheapest or loss < self.within(price).fit.loss - 1e-6


def critical_evidence(evidence: Floats, tests: int) -> float:
    """Benjamini and Hochberg's threshold, in nats: the more columns tell, the less the next needs.

    The first column needs a Bayes factor of twice the number of columns, which noise seldom has.
    """
    ordered = -np.sort(-evidence[evidence > 0])
    passing = np.flatnonzero(ordered > np.log(2 * tests / np.arange(1, len(ordered) + 1)))
    return math.log(2 * tests / (1 + passing.max(initial=0)))
