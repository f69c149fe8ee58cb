"""Says in plain words why each column was selected or dropped. Every figure is a measured one."""

import math
from collections.abc import Sequence

from sqlfs.errors import named
from sqlfs.search.worth import Worth

_LEAST_SHOWN = 0.001


class Reasons:
    def __init__(self, worth: Worth, names: Sequence[str]) -> None:
        self._worth, self._study, self._names = worth, worth.study, names
        self._stands_in_for = {
            other: unit for unit in reversed(worth.selected) for other in worth.swaps[unit][1]
        }

    def of(self, feature: int, unit: int, rank: int) -> str:
        if unit != feature:
            return f"goes with its family, as {self._names[unit]!r} does"
        if unit in self._worth.swaps:
            return self._selected(unit, rank)
        if unit in self._study.dead:
            return "tells in the earlier rows, but adds nothing in the later ones"
        reason, alone = self._dropped(unit), self._study.alone.d2s.get(unit, 0)
        if unit in self._stands_in_for:
            reason += f"; it could stand in for {self._names[self._stands_in_for[unit]]!r}"
        is_striking = alone > max(2 * self._worth.gains.get(unit, 0), 10 * _LEAST_SHOWN)
        return f"explains {_share(alone)} alone, but {reason}" if is_striking else reason

    def _dropped(self, unit: int) -> str:
        worth = self._worth
        above = " to the columns above it" if worth.gains else ""
        if unit in self._study.unbought:
            return "its cost was not paid"
        if unit in worth.gains:
            return f"adds {_share(worth.gains[unit])}{above}"
        if worth.further[unit] == -math.inf:
            return "tells too little alone to be among the candidates"
        if worth.further[unit] < worth.critical:
            return f"adds no more than chance would{above}"
        return "comes after the end of the search"

    def _selected(self, unit: int, rank: int) -> str:
        study, gain, lost = self._study, self._worth.gains[unit], self._worth.swaps[unit][0]
        reason = f"adds {_share(gain)} to the columns above it"
        if gain < 0:
            reason = f"lowers the held-out D2 by {_share(-gain)} as it enters"
        elif rank == 1:
            reason = f"enters first, and explains {_share(gain)}"
        though = f", though it {reason}" if gain < 0 else ""
        if unit in study.plan.kept:
            return f"kept on request{though}"
        if (partners := self._worth.partners(unit)) and lost > 5 * max(gain, _LEAST_SHOWN):
            others = ", ".join(repr(self._names[other]) for other in partners)
            return f"tells together with {others}: {_share(lost)} goes without it{though}"
        if gain >= _LEAST_SHOWN / 2:
            return reason
        if unit in study.plan.preferred:
            return f"{reason}, and stays for {named('prefer_run')}"
        if unit in study.search.whole.path.decisive:
            return f"{reason}, but settles the few rows that it bears on"
        if unit in study.selected:
            return f"{reason}, but so many columns did better on held-out rows than fewer"
        return reason


def _share(d2: float) -> str:
    return f"{d2:.1%}" if d2 >= _LEAST_SHOWN / 2 else f"under {_LEAST_SHOWN:.1%}"
