"""Measures what each unit of a selection is worth: on entry, alone, if dropped, and if swapped."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.model.held_out import Measured
from sqlfs.search.forward import MAX_SHRUNK, Forward, State, critical_evidence
from sqlfs.search.screening import MAX_NEW
from sqlfs.search.study import Study

_WON_BACK = 0.8
_MAX_SUBSTITUTES = 5


def ranked_units(study: Study) -> list[int]:
    """Every unit: the selected, those that entered, and the rest by their evidence."""
    whole = study.search.whole
    states = [whole.path.within(price) for price in sorted(whole.path.best)]
    # The best subsets are nearly nested, so a unit that is in more of them comes earlier.
    counts = Counter(item for state in states for item in state.items)
    entered = [item for item, _ in counts.most_common()]
    selected = [*(item for item in entered if item in study.selected), *study.selected]
    peak = np.maximum(study.tested.whole.path.peak, whole.path.peak)
    rest = np.argsort(
        -(whole.offers(states[-1])[0].clip(-1e6) + peak.clip(-1e6)).round(3), kind="stable"
    )
    members = study.plan.units.members
    return list(
        dict.fromkeys([*selected, *entered, *(item for item in rest.tolist() if item in members)])
    )


def measure_alone(study: Study) -> tuple[dict[int, float], Floats]:
    """By unit: the held-out D2 of those that tell most alone, or nothing; and all units' evidence."""
    forward = Forward(study.moments[-1], study.market)
    empty = forward.settled(())
    evidence, gain, _ = forward.offers(empty)
    best = [
        unit for unit in np.argsort(-gain, kind="stable")[:MAX_SHRUNK].tolist() if gain[unit] > 0
    ]
    measured = study.refitted([forward.plus(empty, [unit]).fit for unit in best])
    alone = dict.fromkeys(np.flatnonzero((gain == 0) & np.isfinite(evidence)).tolist(), 0.0)
    return alone | {
        unit: max(each.d2, 0) for unit, each in zip(best, measured, strict=True)
    }, evidence


class Worth:
    def __init__(self, study: Study, selected: Sequence[int]) -> None:
        self.study, self._whole, order = study, study.search.whole, ranked_units(study)
        self.selected = [unit for unit in order if unit in selected]
        self.order = [*self.selected, *(unit for unit in order if unit not in selected)]
        self.state = study.state_of(self.selected)
        entered = {item for state in self._whole.path.best.values() for item in state.items}
        self.measured = [
            *self.selected,
            *[u for u in self.order[len(selected) :] if u in entered][:MAX_NEW],
        ]
        """The start of the order, whose gains are known."""
        states = [self._whole.settled(())]
        for size in range(1, len(self.measured) + 1):
            is_all = size == len(selected)
            states.append(
                self.state if is_all else self._whole.settled(self.measured[:size], states[-1].fit)
            )
        curve = [Measured(0.0, 0.0, np.zeros(2), 0.0), *study.judged(states[1:])]
        self.own = curve[len(selected)]
        self.gains = dict(
            zip(self.measured, np.diff([each.d2 for each in curve]).tolist(), strict=True)
        )
        self.alone, self.evidence_alone = measure_alone(study)
        tested = study.tested.whole
        self.evidence = np.maximum(tested.path.peak, self.evidence_alone)
        self.critical = critical_evidence(tested.path.peak, len(study.features))
        self.further = self._whole.offers(states[-1])
        """What the other units offer beside the measured ones."""

    @cached_property
    def swaps(self) -> dict[int, tuple[float, list[int]]]:
        """For each selected unit, the D2 that goes with it, and the units that win most of it back."""
        whole, fits, tried = self._whole, [self.state.fit], {}
        for unit in self.selected:
            rest = whole.without(self.state, unit)
            evidence, gain, _ = whole.offers(rest)
            # Half is asked of the rows seen, so that none is missed that held-out rows would admit.
            is_likely = (gain > (rest.fit.error - self.state.fit.error) / 2) & (
                np.maximum(self.evidence, evidence) > self.critical
            )
            is_likely[self.selected] = False
            best = np.argsort(-(gain * is_likely).astype(np.float32), kind="stable")[
                :_MAX_SUBSTITUTES
            ]
            tried[unit] = [other for other in best.tolist() if is_likely[other] and gain[other] > 0]
            fits += [rest.fit, *(whole.plus(rest, [other]).fit for other in tried[unit])]
        d2s, swaps = (each.d2 for each in self.study.refitted(fits)), {}
        own = next(d2s)
        for unit, others in tried.items():
            without = next(d2s)
            back = {other: next(d2s) - without for other in others}
            good = [other for other in others if back[other] >= _WON_BACK * (own - without) > 0]
            swaps[unit] = own - without, sorted(good, key=lambda other: -round(back[other], 6))
        return swaps

    @cached_property
    def frequencies(self) -> dict[int, float]:
        """Of the units that any repeat of the search selected, at this selection's size."""
        study, price = self.study, self._whole.price(self.state)
        decisive = [each.run().decisive & set(self.selected) for each in study.search.repeats]
        chosen = [
            {*state.items, *own}
            for state, own in zip(study.search.chosen(price), decisive, strict=True)
        ]
        if study.by_cost:
            # A unit with a cost must first have been bought.
            paid = study.plan.units.of(feature for some in study.plan.purchases for feature in some)
            bought = [self.units_of(state) for state in study.by_cost.chosen(study.spent)]
            chosen = [
                (own - (paid - its)) | (its & study.unbought)
                for own, its in zip(chosen, bought, strict=True)
            ]
        counts = Counter(unit for own in chosen for unit in own)
        return {unit: count / len(chosen) for unit, count in counts.items()}

    def units_of(self, state: State) -> set[int]:
        """Those that its terms read, and the kept ones."""
        terms, market = state.fit.moments.design.terms, self.study.market
        inputs = [index for at in np.flatnonzero(state.fit.terms) for index in terms[at].inputs]
        return {*market.item_of[inputs].tolist(), *market.kept}

    def subsets(self) -> list[tuple[set[int], Measured]]:
        """The best found of each size or, with costs, of each cost. The selection is among them."""
        study = self.study
        search = study.by_cost or study.search
        states = {
            price: search.whole.path.within(price) for price in sorted(search.whole.path.best)
        }
        found = {search.whole.price(state): state for state in states.values()}
        search.measure(found)
        rows = {
            price: (
                self.units_of(state) if study.by_cost else set(state.items),
                search.curve[price],
            )
            for price, state in found.items()
        }
        own = study.spent if study.by_cost else self._whole.price(self.state)
        rows |= {
            -math.inf: (set(), Measured(0.0, 0.0, np.zeros(2), 0.0)),
            own: (set(self.selected), self.own),
        }
        return list({frozenset(rows[price][0]): rows[price] for price in sorted(rows)}.values())
