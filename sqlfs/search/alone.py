"""What each unit tells by itself."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.search.forward import MAX_ITEMS
from sqlfs.search.market import critical_evidence
from sqlfs.search.repeats import Repeats


class Alone:
    def __init__(self, search: Repeats) -> None:
        self._search, self._empty = search, search.whole.settled(())
        evidence, gain, _ = search.whole.offers(self._empty)
        self.evidence: Floats = evidence
        strongest = np.argsort(-gain, kind="stable")[:MAX_ITEMS].tolist()
        self._strongest = [unit for unit in strongest if gain[unit] > 0]
        critical = critical_evidence(self.evidence, len(search.whole.market.item_of))
        self.telling = [unit for unit in self._strongest if self.evidence[unit] > critical]
        """The strongest that are beyond chance, the best first."""
        idle = np.flatnonzero((gain == 0) & np.isfinite(self.evidence))
        self._known: dict[int, float] = dict.fromkeys(idle.tolist(), 0.0)

    def measured(self, units: Sequence[int]) -> dict[int, float]:
        """The held-out D2 of each."""
        new = [unit for unit in units if unit not in self._known]
        fits = [self._search.whole.plus(self._empty, [unit]).fit for unit in new]
        self._known.update(
            zip(new, (max(m.d2, 0) for m in self._search.refitted(fits)), strict=True)
        )
        return {unit: self._known[unit] for unit in units}

    @cached_property
    def d2s(self) -> dict[int, float]:
        """Of the strongest, and of those that show nothing."""
        return self._known | self.measured(self._strongest)
