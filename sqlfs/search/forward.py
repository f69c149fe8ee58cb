"""Forward selection by conditional gain, with the held-out loss measured along the way.

A *unit* enters or leaves as one: a column with its calendar parts, or a family of columns.
"""

import math
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from sqlfs.measures.gain.evidence import MIN_EVIDENCE, critical_evidence
from sqlfs.measures.gain.fitting import Direction, Subspace, fit_directions, take_step
from sqlfs.measures.gain.interactions import find_interaction
from sqlfs.measures.gain.model import Floats, Model
from sqlfs.measures.gain.screening import MAX_PAIRED, Proposal, joint_proposals, screen
from sqlfs.measures.gain.sums import Residuals
from sqlfs.preparation.sample import Sample
from sqlfs.preparation.sample.binning import COARSE_BINS
from sqlfs.progress import Progress
from sqlfs.search.trials import Trials

# Of what the model explains: a twentieth of what the default cut gives up.
_NEGLIGIBLE = 0.0005
# Rounds in which the held-out loss may fail to fall.
_PATIENCE = 3
# Old inputs that may be refitted in a round, beyond as many as may enter.
_MIN_REFITS = 4
# Columns that may enter in one round, whose cost grows with their square.
_MAX_ROOM = 12
# So near the time limit, a round may be the last, and admits all that it can.
_LAST_SECONDS = 0.5
# Rows times blocks. A search that has found nothing yet gets ten times as many.
_BLOCK_VISITS = 1_000_000
# An effect this strong leaves under one row in eight on the other side.
_DECISIVE = 1.5


@dataclass(frozen=True)
class Entry:
    unit: int
    evidence: float
    critical: float
    """The evidence that it needed."""
    d2: float
    """On held-out rows, with it and the earlier ones."""
    is_decisive: bool
    """Whether it settles the rows that it bears on, however few they are."""
    block: tuple[int, ...]
    """The units that entered together, since they tell only so."""


class Forward:
    """Attributes are replaced and never changed, so a copy is a snapshot of the search."""

    def __init__(self, sample: Sample, units: Sequence[int], seed: int, progress: Progress) -> None:
        """`units` has each input's."""
        self.sample, self.units = sample, np.array(units)
        self.model = Model.empty(sample)
        self.entries: tuple[Entry, ...] = ()
        self.inputs: tuple[int, ...] = ()
        """Those in the model, in their order of entry."""
        self.alone = self.evidence = np.zeros(len(units))
        """Each input's evidence: before any had entered, and when it was last screened."""
        self.peak = np.full(len(units), -np.inf)
        self.critical = self._critical(1, 0)
        self.null_loss = np.zeros(2)
        """Without any column, on the training rows and the held-out rows."""
        self._turn = 0
        self._earlier: Forward | None = None
        self._rng, self._progress = np.random.default_rng(seed), progress

    @property
    def order(self) -> list[int]:
        return [entry.unit for entry in self.entries]

    @property
    def best(self) -> float:
        return max([0, *(entry.d2 for entry in self.entries)])

    @property
    def gains(self) -> dict[int, float]:
        """What each unit added to the held-out D2."""
        curve = [0, *(entry.d2 for entry in self.entries)]
        return {entry.unit: entry.d2 - d2 for entry, d2 in zip(self.entries, curve, strict=False)}

    @property
    def nats(self) -> float:
        """The evidence for all that entered."""
        return sum(max(entry.evidence, 0) / len(entry.block) for entry in self.entries)

    def rewound(self, units: Collection[int]) -> "Forward":
        """The search as it last stood with none but these units."""
        search = self
        while search._earlier and not set(search.order) <= set(units):
            search = search._earlier
        return copy(search)

    def force(self, units: Collection[int]) -> None:
        """Adds units, the best first, whatever their evidence; but not many that have none."""
        while (waiting := set(units) - set(self.order)) and (
            sum(entry.evidence < 0 for entry in self.entries) < _MAX_ROOM
        ):
            with Residuals(self.sample, self.model) as residuals:
                self._round(residuals, waiting, forced=True)
            self._progress.check_time()

    def run(self, pool: Collection[int]) -> None:
        """Adds units while one is beyond chance, and refits while that gains anything."""
        idle, has_waited, is_stalled = 0, False, False
        while idle < _PATIENCE:
            size, best = len(self.entries), self.best
            waiting = set(pool) - set(self.order)
            with Residuals(self.sample, self.model) as residuals:
                block = self._find_block(residuals, waiting) if is_stalled else None
                if is_stalled and not block:
                    return
                has_refitted = self._round(residuals, waiting, block=block, may_wait=not has_waited)
            self._progress.check_time()
            has_waited = len(self.entries) == size
            idle = 0 if self.best - best > self._negligible(best) else idle + 1
            is_stalled = has_waited and not has_refitted
            if is_stalled and block:
                return

    def ranked(self, units: Collection[int], by: Floats) -> list[int]:
        """The inputs of some units, the highest first."""
        indices = np.flatnonzero(np.isin(self.units, list(units)))
        return indices[np.argsort(-by[indices].round(6), kind="stable")].tolist()  # type: ignore[no-any-return]

    def needed(self, inputs: Sequence[int]) -> float:
        """The evidence that an input, or a block of them, needs to enter."""
        if len(inputs) > 1:
            old = int(np.isin(self.units[list(inputs)], self.order).sum())
            return self._critical(len(inputs) - old, old)
        is_known = inputs[0] in self.inputs or self.peak[inputs[0]] > self.critical
        return MIN_EVIDENCE if is_known else self.critical

    def _critical(self, new: int, old: int) -> float:
        """For all ways to take so many new inputs and chosen ones. Blocks share one more test."""
        ways = math.comb(len(self.units), new) * max(math.comb(len(self.inputs), old), 1)
        return critical_evidence(ways * (new + old) ** 2)

    @staticmethod
    def _negligible(d2: float) -> float:
        """Where little is left to explain, little is negligible."""
        return _NEGLIGIBLE * min(d2, 20 * (1 - d2))

    def _find_block(self, residuals: Residuals, waiting: Collection[int]) -> Proposal | None:
        inputs = self.ranked({*waiting, *self.order}, self.peak)[:MAX_PAIRED]
        return find_interaction(
            residuals,
            sorted(inputs),
            int(_BLOCK_VISITS * (1 + 9 / (1 + len(self.entries)) ** 2)),
            lambda found: found.evidence - self.needed(found.inputs),
            self._rng,
            self._progress,
        )

    def _shortlist(
        self, residuals: Residuals, waiting: set[int], forced: bool, room: int
    ) -> tuple[list[Proposal], float]:
        """Refits and candidates, and the most evidence that any other candidate has."""
        # The first input shapes a model most, so it is the partner in every other round.
        binned = [index for index in self.inputs if self.sample.fine[index] > COARSE_BINS]
        turn, self._turn = self._turn, self._turn + bool(binned)
        partner = binned[(turn + 1) // 2 % len(binned) if turn % 2 else 0] if binned else None
        ranked = self.ranked({*waiting, *self.order}, self.peak)
        screening = screen(residuals, self.inputs, ranked, partner)
        self.evidence, self.peak = screening.evidence, np.maximum(self.peak, screening.evidence)
        if not self.inputs:
            self.alone = screening.alone
        refits = [
            i for i in self.ranked(self.order, self.evidence) if self.evidence[i] > self.needed([i])
        ]
        candidates = [
            i for i in self.ranked(waiting, self.evidence) if forced or self.peak[i] > self.critical
        ]
        length = 2 * room + 3
        listed = map(screening.proposal, [*refits[: _MIN_REFITS + room], *candidates[:length]])
        unlisted = max(self.evidence[candidates[length:]], default=-np.inf)
        return [*listed, *joint_proposals(self.sample, self.inputs)], unlisted

    def _round(
        self,
        residuals: Residuals,
        waiting: set[int],
        *,
        block: Proposal | None = None,
        forced: bool = False,
        may_wait: bool = False,
    ) -> bool:
        """One screening and one step. Returns whether refitting the model gained much."""
        size, earlier = len(self.entries), copy(self)
        self._progress.report(f"Adding columns: {size} so far", 0.7 - 0.4 * 0.9**size)
        # Early columns change most what the others are worth, so they enter one by one.
        is_last = self._progress.seconds_left < _LAST_SECONDS
        room = _MAX_ROOM if is_last else min(1 + size // 3, _MAX_ROOM)
        proposals, unlisted = (
            ([block], -np.inf) if block else self._shortlist(residuals, waiting, forced, room)
        )
        directions = [
            each
            for each in fit_directions(residuals, proposals)
            if each.proposal.evidence or not each.proposal.is_joint or each.evidence > MIN_EVIDENCE
        ]
        space = Subspace(residuals, [each.component for each in directions], are_new=True)
        if not self.null_loss.any():
            self.null_loss = np.maximum(space.gram.loss.sum((1, 2)), 1e-12)

        def d2(step: Floats) -> Floats:
            return 1 - space.gram.loss_after(step) / self.null_loss

        indexed = dict(enumerate(directions, len(space.old)))
        new = {at: each for at, each in indexed.items() if self._new_units(each, self.entries)}
        free = [*space.old, *(at for at in indexed if at not in new)]
        step = space.step(free)
        entries = [
            *self.entries[:-1],
            *(replace(e, d2=float(d2(step)[1])) for e in self.entries[-1:]),
        ]
        refitted = space.gain(step)
        negligible = self._negligible(d2(step)[0]) * self.null_loss[0]
        nat = self.sample.replicas * residuals.deviation**2
        trials = Trials(space, new, nat)
        while len(entries) < size + room:
            left = [at for at in new if self._new_units(new[at], entries)]
            tried = trials.beside(free, step, left)
            passing = [
                at
                for at, trial in tried.items()
                if trial.evidence > self.needed(new[at].proposal.inputs)
                and (trial.gain > negligible or new[at].strength > _DECISIVE)
            ]
            if not (eligible := list(tried) if forced else passing):
                break
            at = max(eligible, key=lambda at: round(tried[at].evidence, 6))
            best = tried[at]
            # A candidate waits if the model, or one that is not listed, may have more to give.
            if best.evidence < unlisted if entries[size:] else may_wait and refitted > best.gain:
                break
            step, free = best.step, [*free, at]
            entries += self._entries(new[at], entries, best.evidence, float(d2(step)[1]))

        added = [(frozenset(each.proposal.inputs), each.component) for each in directions]
        taken = (index for at in free if at in indexed for index in indexed[at].proposal.inputs)
        self.model, self.entries, self.inputs, self._earlier = (
            take_step(residuals, space, step, added),
            tuple(entries),
            tuple(dict.fromkeys([*self.inputs, *taken])),
            earlier,
        )
        return bool(entries) and refitted > max(10 * negligible, self.critical * nat)

    def _new_units(self, direction: Direction, entries: Sequence[Entry]) -> list[int]:
        units = dict.fromkeys(self.units[list(direction.proposal.inputs)].tolist())
        return [unit for unit in units if all(unit != entry.unit for entry in entries)]

    def _entries(
        self, direction: Direction, entries: Sequence[Entry], evidence: float, d2: float
    ) -> list[Entry]:
        """The gain of a block comes with its last unit."""
        units, critical = (
            self._new_units(direction, entries),
            self.needed(direction.proposal.inputs),
        )
        critical = max(critical, self.critical) if evidence > self.critical else critical
        is_decisive = direction.strength > _DECISIVE and evidence > self.critical
        curve = [entries[-1].d2 if entries else 0.0] * (len(units) - 1) + [d2]
        return [
            Entry(unit, evidence, critical, each, is_decisive, tuple(units))
            for unit, each in zip(units, curve, strict=True)
        ]
