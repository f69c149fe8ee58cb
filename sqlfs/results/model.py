"""The fitted model as a scorecard: a row's points are a constant, slopes and lookup tables.

Points come one for each class, whose softmax gives the probabilities, or as one number, which the
link turns into the prediction. Many classes share a few scores instead, through their loadings.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sqlfs.arrays import Floats, Integers

Points = tuple[float, ...]
IDENTITY, LOG, LOGIT = "identity", "log", "logit"


@dataclass(frozen=True)
class Axis:
    """How a column's values fall into the bins of a table. Times are seconds since 1970."""

    name: str
    part: str | None
    """`hour` (0 to 23), `weekday` (0 for Monday) or `month` (1 to 12), of a date."""
    cuts: tuple[float, ...] | None = None
    """Bin 0 is the missing values, and bin i those above cut i - 1, up to cut i, from 1."""
    values: tuple[str | float | None, ...] | None = None
    """Instead of cuts: bin i is value i, from 0, and one more is all others. None is missing."""
    minus: str | None = None
    """Another column. The cuts then apply to this one less `factor` times that one."""
    factor: float | None = None

    @property
    def size(self) -> int:
        """How many bins it has."""
        return len(self.cuts or ()) + 2 if self.values is None else len(self.values) + 1

    @property
    def has_text(self) -> bool:
        # Only one value can be None.
        return any(isinstance(value, str) for value in (self.values or ())[:2])

    @property
    def missing_bin(self) -> int:
        if self.values is None:
            return 0
        return self.values.index(None) if None in self.values else len(self.values)

    def as_arrays(self) -> tuple[Integers, NDArray[Any]]:
        """The bins of the values other than None, and those values: floats, or else objects."""
        values = np.array(self.values or (), object if self.has_text else float)
        bins = np.flatnonzero(np.arange(len(values)) != self.missing_bin)
        return bins, values[bins]


class DensePoints(Mapping[tuple[int, ...], Points]):
    """The points of the first bins of one axis, as an array: a key may have millions."""

    def __init__(self, array: Floats) -> None:
        self.array = array
        """By bin, and by class or score."""

    def __getitem__(self, bins: tuple[int, ...]) -> Points:
        if len(bins) != 1 or not 0 <= bins[0] < len(self):
            raise KeyError(bins)
        return tuple(self.array[bins[0]].tolist())

    def __iter__(self) -> Iterator[tuple[int, ...]]:
        return zip(range(len(self)))

    def __len__(self) -> int:
        return len(self.array)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, DensePoints):
            return np.array_equal(self.array, other.array)
        return super().__eq__(other)

    def __repr__(self) -> str:
        return f"DensePoints({self.array!r})"


@dataclass(frozen=True)
class Lookup:
    axes: tuple[Axis, ...]
    points: Mapping[tuple[int, ...], Points]
    """By the bin on each axis. A combination that is not listed gets none."""

    def as_arrays(self) -> tuple[Integers, Floats]:
        """For each listed combination, its bin on each axis and its points."""
        if isinstance(self.points, DensePoints):
            return np.arange(len(self.points))[:, None], self.points.array
        bins = np.array([*self.points], np.int64).reshape(-1, len(self.axes))
        return bins, np.array([*self.points.values()], float)


@dataclass(frozen=True)
class Slope:
    """Gives its points for each unit that a value, clipped to low and high, is above the centre."""

    name: str
    part: str | None
    low: float
    high: float
    centre: float
    """A missing value counts as this."""
    points: Points


@dataclass(frozen=True)
class Model:
    classes: tuple[str, ...]
    """Empty for a numeric target."""
    constant: Points
    slopes: tuple[Slope, ...]
    lookups: tuple[Lookup, ...]
    link: str = IDENTITY
    """`identity`, `log` or `logit`: how the points become a prediction. Classes have `logit`."""
    low: float | None = None
    high: float | None = None
    """A predicted number is clipped to these."""
    class_weights: Points = ()
    """If given, the predicted class is the one whose probability times this is the highest."""
    loadings: tuple[Points, ...] = ()
    """If given, a class's points are the dot product of its loadings with the listed points."""

    def __post_init__(self) -> None:
        if self.classes:
            object.__setattr__(self, "link", LOGIT)
