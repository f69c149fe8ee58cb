"""Rounds a column up to about a thousand steps, and more finely where asked."""

import math
from dataclasses import dataclass

from sqlfs.engines.templates import double

_STEPS = 1024


@dataclass(frozen=True)
class Grid:
    value: str
    """SQL for the column as a DOUBLE."""
    zones: tuple[tuple[float, float], ...] = ()
    """Ranges with steps of their own, the finest first."""

    def refined(self, low: float, high: float) -> "Grid":
        return Grid(self.value, ((low, high), *self.zones))

    @property
    def sql(self) -> str:
        branches = []
        for low, high in self.zones:
            wanted = max(high / _STEPS - low / _STEPS, math.ulp(max(abs(low), abs(high))))
            # Dividing by a power of two is exact, so no value lands in the wrong step.
            step = double(2.0 ** math.frexp(wanted)[1])
            within = f"{self.value} between {double(low)} and {double(high)}"
            branches.append(f"when {within} then ceil({self.value} / {step}) * {step}")
        return f"case {' '.join(branches)} else {self.value} end" if branches else self.value

    def values_rounded_to(self, rounded: float) -> str:
        return f"case when {self.sql} = {double(rounded)} then {self.value} end"
