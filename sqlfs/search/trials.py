"""Score tests of a round's candidates, repeated as others of the same round enter."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlfs.measures.gain.evidence import MIN_EVIDENCE
from sqlfs.measures.gain.fitting import Direction, Subspace
from sqlfs.measures.gain.model import Floats


class Trial(NamedTuple):
    """What would come of adding one candidate."""

    step: Floats
    gain: float
    evidence: float


class Trials:
    def __init__(self, space: Subspace, candidates: Mapping[int, Direction], nat: float) -> None:
        """`candidates` are by their place in the space. `nat` is the gain that one nat is worth."""
        self._space, self._candidates, self._nat = space, candidates, nat
        self._alone = {at: max(space.gain(space.step([at])), 1e-12) for at in candidates}
        self._first: dict[int, Trial] = {}

    def beside(self, free: Sequence[int], step: Floats, places: Iterable[int]) -> dict[int, Trial]:
        """Of some candidates, each added to the `step` along the directions that are `free`."""
        before = self._space.gain(step)
        return {at: self._try(at, free, before) for at in places}

    def _try(self, at: int, free: Sequence[int], before: float) -> Trial:
        step = self._space.step([*free, at])
        gain = self._space.gain(step) - before
        # The screened evidence, in proportion to what the other directions leave of the gain.
        screened, ratio = self._candidates[at].proposal.evidence, min(gain / self._alone[at], 2)
        evidence = screened + (ratio - 1) * (max(screened, 0) + MIN_EVIDENCE)
        # Most of a large table's gain is chance, so a small share taken from it by a column of
        # this round may be all of its evidence.
        first = self._first.setdefault(at, Trial(step, gain, evidence))
        return Trial(step, gain, min(evidence, first.evidence - (first.gain - gain) / self._nat))
