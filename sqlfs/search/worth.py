"""Measures what each unit of a selection is worth: on entry, if dropped, and if swapped."""

from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cached_property

import numpy as np

from sqlfs.model.held_out import NOTHING, Measured
from sqlfs.search.forward import SHORTLIST
from sqlfs.search.market import State
from sqlfs.search.repeats import MEASURING, favourites
from sqlfs.search.screening import MAX_NEW
from sqlfs.search.study import Study

WON_BACK = 0.8
"""The share of what goes with a column that a substitute must bring back."""


def ranked_units(study: Study) -> list[int]:
    """Every unit: the selected, the others that entered, and the rest by their evidence."""
    states, whole = list(study.search.subsets().values()), study.search.whole
    # The best subsets are nearly nested, so a unit that is in more of them comes earlier.
    entered = [
        unit for unit, _ in Counter(u for state in states for u in state.items).most_common()
    ]
    selected = [*(item for item in entered if item in study.selected), *study.selected]
    peak = np.maximum(study.evidence, whole.path.peak)
    rest = np.argsort(-(whole.offers(states[-1])[0] + peak).round(3), kind="stable").tolist()
    return [u for u in dict.fromkeys([*selected, *entered, *rest]) if u in study.plan.units.members]


class Worth:
    def __init__(self, study: Study, selected: Collection[int]) -> None:
        self.study, self._search, order = study, study.search, ranked_units(study)
        self.order = sorted(order, key=lambda unit: unit not in selected)
        self.selected = self.order[: len(selected)]
        self.state = study.search.state_of(self.selected)
        entered = {item for state in study.search.subsets().values() for item in state.items}
        others = [unit for unit in self.order[len(selected) :] if unit in entered][:MAX_NEW]
        measured, whole = [*self.selected, *others], study.search.whole
        states = [whole.settled(())]
        for size in range(1, len(measured) + 1):
            is_all = size == len(selected)
            states.append(self.state if is_all else whole.settled(measured[:size], states[-1].fit))
        curve = [NOTHING, *study.search.judged(states[1:])]
        self.own = curve[len(selected)]
        self.gains = dict(zip(measured, np.diff([each.d2 for each in curve]).tolist(), strict=True))
        """What each of the first units in the order adds to those before it."""
        self.further = whole.offers(states[-1])[0]
        """The evidence of every other unit, given those first ones."""
        self.evidence, self.critical = study.evidence, study.critical

    @cached_property
    def swaps(self) -> dict[int, tuple[float, list[int]]]:
        """For each selected unit, the D2 that goes with it, and the units that win it back."""
        whole, fits, tried = self._search.whole, [self.state.fit], {}
        for unit in self.selected:
            rest = whole.without(self.state, unit)
            evidence, gain, _ = whole.offers(rest)
            # A lax first test, on the training rows: a substitute must win back half.
            gain *= gain > (rest.fit.error - self.state.fit.error) / 2
            gain *= np.maximum(self.evidence, evidence) > self.critical
            gain[self.selected] = 0
            best = np.argsort(-gain.astype(np.float32), kind="stable")[:MEASURING].tolist()
            tried[unit] = [other for other in best if gain[other] > 0]
            fits += [rest.fit, *(whole.plus(rest, [other]).fit for other in tried[unit])]
        d2s, swaps = (each.d2 for each in self._search.refitted(fits)), {}
        own = next(d2s)
        for unit, others in tried.items():
            without = next(d2s)
            back = {other: next(d2s) - without for other in others}
            good = [other for other in others if back[other] >= WON_BACK * (own - without) > 0]
            swaps[unit] = own - without, sorted(good, key=lambda other: -round(back[other], 6))
        return swaps

    @cached_property
    def frequencies(self) -> dict[int, float]:
        """Of the units that any repeat of the search selected, at the size of the cut."""
        study, counts = self.study, Counter[int]()
        is_cut = set(self.selected) == set(study.selected)
        price = study.price if is_cut else self._search.whole.price(self.state)
        paid = study.plan.units.of(feature for some in study.plan.purchases for feature in some)
        for at, repeat in enumerate(self._search.repeats):
            repeat.most = len(self.selected) + SHORTLIST
            chosen = {*repeat.path.within(price).items, *(repeat.path.decisive & {*self.selected})}
            if study.search is not study.tested:
                # As in the vote on all rows, the plain search has half the say of the shrunk one.
                voters = [repeat, repeat, study.tested.repeats[at]]
                chosen = set(favourites(voters)[: len(self.selected)])
            if study.by_cost:
                # A unit with a cost must first have been bought.
                bought = self._units_of(study.by_cost.repeats[at].path.within(study.spent))
                chosen = (chosen - (paid - bought)) | (bought & study.unbought)
            counts.update(chosen)
        return {unit: count / len(self._search.repeats) for unit, count in counts.items()}

    def partners(self, unit: int, *, by_genetic: bool = False) -> list[int]:
        """The units in a table with this one; `by_genetic`, only if that search brought it in."""
        return sorted(self._blocks.get((unit, by_genetic), set()) - {unit})

    @cached_property
    def _blocks(self) -> dict[tuple[int, bool], set[int]]:
        candidates, item_of = self.study.candidates, self.study.market.item_of
        blocks = defaultdict[tuple[int, bool], set[int]](set)
        for at in np.flatnonzero(self.state.fit.terms):
            inputs = candidates.design.terms[at].inputs
            for index in inputs:
                for by_genetic in {False, index in candidates.together.get(inputs, ())}:
                    blocks[int(item_of[index]), by_genetic].update(item_of[list(inputs)].tolist())
        return blocks

    def subsets(self) -> list[tuple[frozenset[int], Measured]]:
        """The best found of each size or, with costs, of each cost. The selection is among them."""
        search = self.study.by_cost or self._search
        states = search.subsets()
        found = {
            price: (self._units_of(states[price]), each)
            for price, each in search.curve(states).items()
        }
        own = self.study.spent if self.study.by_cost else search.whole.price(self.state)
        found |= {-1: (frozenset(), NOTHING), own: (frozenset(self.selected), self.own)}
        return list(dict(found[price] for price in sorted(found)).items())

    def _units_of(self, state: State) -> frozenset[int]:
        """Those that its terms read, and the kept ones."""
        inputs = self.study.candidates.design.inputs_of(state.fit.at)
        return self._search.whole.market.kept.union(self.study.market.item_of[inputs].tolist())
