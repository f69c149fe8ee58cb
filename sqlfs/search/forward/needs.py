"""Which units each term of a design needs."""

from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, Mask, sum_by
from sqlfs.model.design import Design
from sqlfs.search.forward.choices import Choices


class Lacking(NamedTuple):
    """What the terms need besides some units."""

    units: tuple[int, ...]
    places: Integers
    """As in `Needs`, with 0 for those units too."""
    is_complete: Mask
    only: Integers
    """By term: the place of the one unit that it lacks, or else 0."""


class Needs:
    """A wide table has far more units than terms, so the units with a term are numbered anew.

    That number is a unit's *place*. Place 0 stands for none.
    """

    def __init__(self, design: Design, choices: Choices) -> None:
        units = design.units(choices.unit_of)
        self.unit_at: Integers = np.union1d(-1, units)
        self.place_of = np.zeros(len(choices.sizes) + 1, np.intp)
        self.place_of[self.unit_at] = np.arange(len(self.unit_at))
        self.places: Integers = self.place_of[units]
        """A column for each term, filled up with 0."""
        self._last: Lacking | None = None

    def lacking(self, units: tuple[int, ...]) -> Lacking:
        if self._last is None or self._last.units != units:
            absent = np.arange(len(self.unit_at))
            absent[self.place_of.take(units)] = 0
            places = absent.take(self.places)
            last = places.max(0)
            self._last = Lacking(units, places, last == 0, last * (places.sum(0) == last))
        return self._last

    def terms_of(self, units: list[int]) -> Mask:
        is_named = np.zeros(len(self.unit_at), bool)
        is_named[self.place_of.take(units)] = True
        is_named[0] = False
        return np.asarray(is_named.take(self.places).any(0))

    def units_of(self, terms: Mask) -> list[int]:
        """With repeats, and -1 for none."""
        return list(self.unit_at.take(self.places.compress(terms, 1)).ravel().tolist())

    def totals(self, by_term: Floats, units: list[int]) -> Floats:
        """For each unit, the sum over its terms."""
        sums = sum_by(self.places.ravel(), np.tile(by_term, len(self.places)), len(self.unit_at))
        sums[0] = 0
        return sums.take(self.place_of.take(units))
