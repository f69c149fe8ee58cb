"""Orders the columns by forward selection, and cuts that order by its held-out D2."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sqlfs.measures.gain.evidence import MIN_EVIDENCE
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample import Sample, draw_sample
from sqlfs.progress import FINISHED, Progress, Stop
from sqlfs.search.backward import find_redundant
from sqlfs.search.forward import Entry, Forward
from sqlfs.search.units import Units

DEFAULT_RETAIN = 0.99
# By default the loss may not rise by more than this either, so a rule without noise stays whole.
_MAX_LOSS_RISE = 0.2
# Multiples of the budget of work, each tried only if the one before leaves the answer in doubt.
_EFFORTS = (1, 4, 16)
# A first search takes about this long. Under a shorter time limit, its sample shrinks to fit.
_USUAL_SECONDS = 3


@dataclass(frozen=True, kw_only=True)
class Plan:
    units: Units
    seed: int
    kept: frozenset[int] = frozenset()
    preferred: frozenset[int] = frozenset()
    retain: float | None = None
    max_features: int | None = None
    balanced: bool = False

    def allowance(self, best: float) -> float:
        """How much of the best D2 a selection may give up."""
        if self.retain is not None:
            return (1 - self.retain) * best
        return min((1 - DEFAULT_RETAIN) * best, _MAX_LOSS_RISE * (1 - best))

    def fitting(self, units: Sequence[int]) -> list[int]:
        """Those that there is room for, in their order."""
        room, fitting = self.max_features or math.inf, []
        for unit in units:
            if len(self.units.members[unit]) <= room:
                fitting.append(unit)
                room -= len(self.units.members[unit])
        return fitting


@dataclass(frozen=True)
class Ordering:
    plan: Plan
    forward: Forward
    selected: list[int]
    """Units, in their order of entry."""
    in_doubt: list[int]
    """Those of them that the rows are too few to show or to rule out."""
    best: float
    """The highest held-out D2 that was seen."""
    stopped: str = FINISHED

    @property
    def sample(self) -> Sample:
        return self.forward.sample

    @cached_property
    def gains(self) -> dict[int, float]:
        return self.forward.gains

    @property
    def d2(self) -> float:
        return sum(self.gains.get(unit, 0.0) for unit in self.selected)

    @property
    def is_capped(self) -> bool:
        """Whether the cap on the size keeps the selection from reaching its share of the best."""
        is_short = self.d2 < self.best - self.plan.allowance(self.best) - 1e-12
        return is_short and self.plan.max_features is not None

    @cached_property
    def order(self) -> list[int]:
        """Every unit: the selected ones, the others that entered, and the rest by evidence."""
        forward = self.forward
        rest = forward.units[forward.ranked(self.plan.units.members, forward.evidence)].tolist()
        return list(dict.fromkeys([*self.selected, *forward.order, *rest]))

    @property
    def telling(self) -> list[int]:
        """The units that were beyond chance in some context, the strongest first."""
        forward = self.forward
        inputs = forward.ranked(self.plan.units.members, forward.peak)
        return list(
            dict.fromkeys(
                int(forward.units[i]) for i in inputs if forward.peak[i] > forward.critical
            )
        )

    def measured(self, units: Collection[int], *, refit: bool = True) -> "Ordering":
        """With these units as the selection, fitted anew from where they depart from the order."""
        forward, stop = self.forward.rewound(units), Stop()
        with stop:
            forward.force(self.plan.kept)
            forward.force(set(units) & set(self.selected))
            forward.force(units)
            if refit:
                forward.run(())
        forward.evidence, forward.peak = self.forward.evidence, self.forward.peak
        forward.alone = self.forward.alone
        selected = list(dict.fromkeys([*forward.order, *sorted(units)]))
        stopped = stop.reason if self.stopped == FINISHED else self.stopped
        return Ordering(self.plan, forward, selected, [], max(self.best, forward.best), stopped)


def start_search(dataset: Dataset, plan: Plan, progress: Progress, effort: float = 1) -> Forward:
    progress.report("Sampling and binning", 0.15)
    effort *= min(max(progress.seconds_left, 0) / _USUAL_SECONDS, 1)
    sample = draw_sample(dataset, plan.seed, balanced=plan.balanced, effort=effort)
    return Forward(
        sample, [plan.units.of_feature[i.feature] for i in sample.inputs], plan.seed, progress
    )


def order_columns(dataset: Dataset, plan: Plan, progress: Progress) -> Ordering:
    """The dataset must have a usable column. A search that is cut short gives what it has."""
    forward, stop = start_search(dataset, plan, progress), Stop()
    with stop:
        _search(forward, plan)
        for effort in _EFFORTS[1:]:
            if forward.sample.is_whole or _doubt(forward) < 0.5:
                break
            larger = start_search(dataset, plan, progress, effort)
            _search(larger, plan)
            forward.sample.release()
            forward = larger
        forward = _without_redundant(forward, plan)
    selected = _cut(forward, plan)
    in_doubt = _in_doubt(forward, plan, selected)
    ordering = Ordering(plan, forward, selected, [], forward.best, stop.reason)
    if not in_doubt or stop.reason != FINISHED:
        return ordering
    wider = ordering.measured([*selected, *in_doubt], refit=False)
    # On so few rows a column's own table often costs a little D2; much means that it misleads.
    return replace(wider, in_doubt=in_doubt) if wider.d2 > ordering.d2 / 2 else ordering


def _search(forward: Forward, plan: Plan) -> None:
    forward.force(plan.kept)
    forward.force(plan.preferred)
    forward.run(plan.units.members)


def _doubt(forward: Forward, cost: float = 0) -> float:
    """From 0 to 1: how far the rows are from showing a gain as small as the default gives up.

    `cost` is what a column pays for its tables, in nats.
    """
    return max(1 - (1 - DEFAULT_RETAIN) * forward.nats / (forward.critical + cost), 0)


def _reaching(entries: Sequence[Entry], plan: Plan) -> list[int]:
    """The shortest start of the order that comes within the allowance of its best."""
    best = max([0, *(entry.d2 for entry in entries)])
    curve = [0, *(entry.d2 for entry in entries)]
    size = next(at for at, d2 in enumerate(curve) if d2 >= best - plan.allowance(best))
    return [entry.unit for entry in entries[:size]]


def _without_redundant(forward: Forward, plan: Plan) -> Forward:
    reaching, best = _reaching(forward.entries, plan), forward.best
    # A signal that has died can pull the whole curve below 0, so over time any unit is suspect.
    suspects = set(forward.order if forward.sample.by_time else reaching[:-1]) - plan.kept
    suspects -= set() if forward.sample.by_time else plan.preferred
    redundant = find_redundant(forward, suspects, plan.allowance(best) / 10)
    if not redundant:
        return forward
    pool = set(forward.order) - redundant
    again = forward.rewound(pool)
    again.force(plan.kept)
    again.force(plan.preferred - redundant)
    again.force(set(reaching) - redundant)
    again.run(pool)
    return again if again.best >= best - plan.allowance(best) / 2 else forward


def _cut(forward: Forward, plan: Plan) -> list[int]:
    held = plan.fitting(list(dict.fromkeys([*forward.order, *sorted(plan.kept)])))
    entries = [entry for entry in forward.entries if entry.unit in held]
    wanted = {*plan.kept, *_reaching(entries, plan)}
    for entry in entries:
        is_telling = forward.peak[forward.units == entry.unit].max() > MIN_EVIDENCE
        is_dead = forward.sample.by_time and forward.gains[entry.unit] < 0
        if entry.unit in plan.preferred and not is_telling and len(entry.block) == 1:
            wanted.discard(entry.unit)
        elif not is_dead and (
            entry.unit in plan.preferred or (entry.is_decisive and plan.retain is None)
        ):
            wanted.add(entry.unit)
    return [unit for unit in held if unit in wanted]


def _in_doubt(forward: Forward, plan: Plan, selected: list[int]) -> list[int]:
    """On a short table, many columns that tell may each add too little to show. Like a random
    forest, this keeps the root of their number, and fewer as the rows show more."""
    if plan.retain is not None or forward.sample.by_time or plan.preferred:
        return []
    twins = {round(forward.alone[index], 6) for index in forward.inputs}
    inputs = [
        index
        for index in forward.ranked(plan.units.members.keys() - set(selected), forward.evidence)
        if forward.peak[index] > forward.critical and round(forward.alone[index], 6) not in twins
    ]
    others = list(dict.fromkeys(forward.units[inputs].tolist()))
    doubt = _doubt(forward, cost=forward.sample.nodes - 1 if forward.sample.is_whole else 0)
    wanted = others[: int(doubt * math.sqrt(len(others))) if selected else 0]
    return plan.fitting(selected + wanted)[len(selected) :]
