"""Says in plain words why each column was selected or dropped. Every figure is a measured one."""

import math
from collections.abc import Sequence

from sqlfs.errors import named
from sqlfs.search.answer import Answer

_LEAST_SHOWN = 0.001
_MAX_NAMED = 5


class Reasons:
    def __init__(self, answer: Answer, names: Sequence[str]) -> None:
        self._answer, self._names = answer, names
        members = reversed([*answer.members.items()])
        self._stands_in_for = {other: unit for unit, own in members for other in own.substitutes}

    def of(self, feature: int, unit: int, rank: int) -> str:
        answer = self._answer
        if unit != feature:
            return f"goes with its family, as {self._names[unit]!r} does"
        if unit in answer.members:
            return self._selected(unit, rank) + self._by_being_missing(unit) + self._by_key(unit)
        if unit in answer.unfilled:
            return "is no longer filled in the later rows"
        if unit in answer.dead:
            return "tells in the earlier rows, but adds nothing in the later ones"
        reason, alone = self._dropped(unit), answer.alone.d2s.get(unit, 0)
        if unit in self._stands_in_for:
            reason += f"; it could stand in for {self._names[self._stands_in_for[unit]]!r}"
        is_striking = alone > max(2 * answer.gains.get(unit, 0), 10 * _LEAST_SHOWN)
        return f"explains {_share(alone)} alone, but {reason}" if is_striking else reason

    def _dropped(self, unit: int) -> str:
        answer = self._answer
        above = " to the columns above it" if answer.gains else ""
        if unit in answer.unbought:
            return "its cost was not paid"
        if answer.found_by_judge is not None and unit in answer.cut.units:
            gain = f"adds {_share(answer.gains[unit])}{above}, but " if unit in answer.gains else ""
            return f"{gain}the judge keeps its promise without it"
        if unit in answer.gains:
            return f"adds {_share(answer.gains[unit])}{above}"
        if answer.further[unit] >= answer.critical:
            return "comes after the end of the search"
        sample, quiet = answer.rows.sample, answer.beyond.quiet
        if unit in answer.beyond.missed:
            return f"tells on all rows, but too faintly for a sample of {sample.rows:,}"
        if quiet is not None and unit not in quiet:
            return f"adds too little{above} to be kept"
        if quiet is None and answer.further[unit] == -math.inf:
            return "tells too little alone to be among the candidates"
        if quiet is None and not sample.is_whole:
            return f"adds nothing{above} that a sample of {sample.rows:,} rows can show"
        return f"adds no more than chance would{above}"

    def _selected(self, unit: int, rank: int) -> str:
        answer, gain, own = self._answer, self._answer.gains[unit], self._answer.members[unit]
        reason = f"adds {_share(gain)} to the columns above it"
        if gain < 0:
            reason = f"lowers the held-out D2 by {_share(-gain)} as it enters"
        elif rank == 1:
            reason = f"enters first, and explains {_share(gain)}"
        though = f", though it {reason}" if gain < 0 else ""
        if unit in answer.plan.kept:
            return f"kept on request{though}"
        if answer.found_by_judge is not None and unit not in answer.cut.units:
            if unit in answer.found_by_judge:
                return f"the judge finds something in it; in sqlfs's own model it {reason}"
            return f"selected for the judge's promise; in sqlfs's own model it {reason}"
        if own.partners and own.lost > 5 * max(gain, _LEAST_SHOWN):
            others = self._listed(own.partners)
            return f"tells together with {others}: {_share(own.lost)} goes without it{though}"
        if gain >= _LEAST_SHOWN / 2 or unit not in answer.cut.units:
            return reason
        if unit in answer.decisive:
            return "adds little to D2, but settles the few rows that it bears on"
        if unit in answer.cut.spare:
            return "adds nothing measurable; kept as a precaution, since D2 is uncertain"
        return "adds nothing measurable as it enters, but belongs to the best subset of this size"

    def _by_being_missing(self, unit: int) -> str:
        others = self._answer.members[unit].missing_with
        if others is None:
            return ""
        alike = f", as {self._listed(others)} {'are' if others[1:] else 'is'} in the same rows"
        return f"; it tells only by being missing{alike if others else ''}"

    def _by_key(self, unit: int) -> str:
        if not self._answer.members[unit].is_by_key:
            return ""
        group = named("group", self._names[unit])
        return f"; D2 holds for its values already seen, and {group} tests on new ones"

    def _listed(self, units: Sequence[int]) -> str:
        more = f" and {len(units) - _MAX_NAMED:,} more" if units[_MAX_NAMED:] else ""
        return ", ".join(repr(self._names[unit]) for unit in units[:_MAX_NAMED]) + more


def _share(d2: float) -> str:
    return f"{d2:.1%}" if d2 >= _LEAST_SHOWN / 2 else f"under {_LEAST_SHOWN:.1%}"
