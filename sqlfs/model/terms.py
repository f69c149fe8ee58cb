"""The model's terms. Each is a few functions of a row, whose coefficients are fitted.

A function is a lookup table over some inputs' bins, plus slopes on their standardised values.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by
from sqlfs.model.binning import FINE, Bins
from sqlfs.model.rows import Rows


class Table(NamedTuple):
    cells: Integers
    """Of the term's axes, the last changing fastest."""
    places: Integers
    """Each row's, among the cells."""
    values: Floats
    """By function and cell."""


class Learnt(NamedTuple):
    """What a term whose table was learnt from the target needs to be judged fairly."""

    held_out: Floats
    """By function and row: the values that the other folds of rows alone would give."""
    optimism: Floats
    """By fold: how much more error the table removes there than those values do."""
    penalty: Floats
    """By function: the ridge under which the table, shrunk as it is, is the best fit."""


KeyValues = tuple[str | float | None, ...]


class KeyTable(NamedTuple):
    """A table over a key's values that was learnt from all rows, and not from the sample."""

    values: Floats
    """By function and row: as learnt without that row's fold, its group and any later row."""
    whole: Callable[[], tuple[KeyValues, Floats]]
    """Fetches every value that the key has, and by function and value the table of all rows."""


class Ramp(NamedTuple):
    """An input, standardised within a range of its own."""

    low: float
    high: float
    centre: float
    spread: float

    @classmethod
    def over(cls, rows: Rows, index: int, low: float, high: float) -> "Ramp":
        values, is_present = rows.values[index].clip(low, high), ~rows.is_missing(index)
        centre = float(np.average(values[is_present], weights=rows.weights[is_present]))
        shares = cls(low, high, centre, high - low).values(rows, index)
        spread = math.sqrt(np.average(np.square(shares), weights=rows.weights)) * (high - low)
        return cls(low, high, centre, spread)

    def values(self, rows: Rows, index: int) -> Floats:
        clipped = rows.values[index].clip(self.low, self.high)
        return np.asarray(np.nan_to_num((clipped - self.centre) / self.spread), np.float32)


@dataclass(frozen=True)
class Term:
    inputs: tuple[int, ...]
    slopes: Floats
    """By function and input."""
    prior: Floats
    """By function: its share of the term's prior variance."""
    multiplicity_penalty: float = 0
    """The evidence, in nats, that it must pay for having been picked from many."""
    axes: tuple[Bins, ...] = ()
    table: Table | None = None
    learnt: Learnt | None = None
    ramp: Ramp | None = None
    bred: frozenset[int] = frozenset()
    """The inputs that only the genetic search brought in."""
    key: KeyTable | None = None

    @property
    def is_over_a_key(self) -> bool:
        """Whether it has points for each of many values, and none for a new one."""
        return bool(self.key or (self.learnt and len(self.inputs) == 1))

    def write(self, rows: Rows, values: Floats) -> None:
        """Fills in its values, by function and row."""
        if self.ramp:
            values[0] = self.ramp.values(rows, *self.inputs)
            return
        if self.key:
            values[:] = self.key.values
            return
        linear = rows.linear[list(self.inputs)]
        # Line by line, which stays in the processor's cache.
        for at, line in enumerate(values):
            np.dot(self.slopes[at].astype(np.float32), linear, out=line)
            if self.table:
                line += (
                    self.table.values[at].astype(np.float32).take(self.table.places, mode="wrap")
                )


def linear_term(index: int, multiplicity_penalty: float = 0) -> Term:
    """For a nominal input, whether it differs from its commonest value."""
    return Term((index,), np.ones((1, 1)), np.ones(1), multiplicity_penalty)


def table_term(rows: Rows, index: int, multiplicity_penalty: float) -> Term | None:
    """What an input's bins add to its linear term, as orthogonal functions, the likeliest first.

    The prior is a random walk along ordered bins, and independent among categories.
    """
    bins, shares = rows.bins(index, FINE), rows.weights / len(rows)
    slopes = sum_by(bins.codes, shares * rows.linear[index], bins.levels)
    shares = sum_by(bins.codes, shares, bins.levels)
    steps = np.eye(bins.levels)
    if index not in rows.categories:
        # Neighbouring bins have like effects. Those of missing values and codes are independent.
        ordinary = bins.ordinary
        steps[np.ix_(ordinary, ordinary)] = np.tri(len(ordinary)) / math.sqrt(bins.levels / 4)
    steps = (steps - shares @ steps) * (shares > 0)[:, None]
    covariance = np.diag(shares) - np.outer(slopes, slopes)
    variances, directions = np.linalg.eigh(steps.T @ covariance @ steps)
    kept = np.flatnonzero(variances > 1e-3 / len(rows))[::-1]
    if len(rows.distinct(index)[0]) > 2 * FINE:
        # Few rows cannot show the fine detail of a curve.
        kept = kept[: 1 + math.isqrt(len(rows)) // 5]
    if not len(kept):
        return None
    values = (steps @ directions[:, kept] / np.sqrt(variances[kept])).T
    table, prior = Table(np.arange(bins.levels), bins.codes, values), variances[kept]
    return Term(
        (index,),
        -(values @ slopes)[:, None],
        prior / prior.sum(),
        multiplicity_penalty,
        (bins,),
        table,
    )
