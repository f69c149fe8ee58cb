"""Puts what forward selection measured of each column into plain words."""

from collections.abc import Collection
from functools import cached_property

from sqlfs.errors import named
from sqlfs.measures.effects import measure_effects
from sqlfs.measures.gain.marginals import measure_marginals
from sqlfs.measures.substitutes import find_substitutes
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.encoded import Subset
from sqlfs.reporting.leaks import beyond_chance, d2_alone, leak_warnings
from sqlfs.results import Effect, Feature
from sqlfs.results.features import DROPPED, SELECTED
from sqlfs.search.ordering import Ordering

_LEAST_SHOWN = 0.001
_MAX_SUBSTITUTES = 10


class Explanation:
    def __init__(self, dataset: Dataset, ordering: Ordering, selected: Collection[int]) -> None:
        """`selected` holds features."""
        self._dataset, self._ordering, self._selected = dataset, ordering, selected
        self._forward, self._sample = ordering.forward, ordering.sample
        self._names = [profile.name for profile in dataset.usable]
        self._entries = {entry.unit: entry for entry in self._forward.entries}
        self._marginals = measure_marginals(self._sample)
        self._alone = d2_alone(dataset, self._sample, self._marginals.d2)
        self.order = ordering.plan.units.features(ordering.order)
        """Every feature, by rank."""
        self._inputs: dict[int, list[int]] = {}
        """Each feature's: those in the model first, and otherwise the column itself."""
        for index in dict.fromkeys([*self._forward.inputs, *range(len(self._sample.inputs))]):
            self._inputs.setdefault(self._sample.inputs[index].feature, []).append(index)

    def features(self) -> list[Feature]:
        """By rank."""
        return [self._feature(feature, rank) for rank, feature in enumerate(self.order, 1)]

    def curve(self) -> dict[Subset, float]:
        """Each start of the order that was measured, from no column on, with its held-out D2."""
        ordering, curve = self._ordering, {Subset(): 0.0}
        for unit in ordering.order[: len({*ordering.selected, *self._entries})]:
            features, d2 = next(reversed(curve.items()))
            curve[features.union(ordering.plan.units.members[unit])] = d2 + ordering.gains.get(
                unit, 0
            )
        return curve

    def effects(self) -> tuple[Effect, ...]:
        inputs = [self._inputs[feature][0] for feature in self.order if feature in self._selected]
        return measure_effects(self._dataset, self._sample, inputs)

    def warnings(self) -> list[str]:
        alone = beyond_chance(self._dataset, self._sample, self._marginals)
        return [*self._sample.warnings, *leak_warnings(self._dataset, alone)]

    @cached_property
    def _substitutes(self) -> dict[int, list[int]]:
        """Of each selected feature."""
        asked = [self._inputs[feature][0] for feature in sorted(self._selected)]
        found, inputs = find_substitutes(self._sample, asked), self._sample.inputs
        return {
            inputs[index].feature: [
                feature
                for feature in dict.fromkeys(inputs[other].feature for other in others)
                if feature not in self._selected
            ]
            for index, others in found.items()
        }

    @cached_property
    def _stands_in_for(self) -> dict[int, int]:
        chosen = [feature for feature in reversed(self.order) if feature in self._selected]
        return {other: feature for feature in chosen for other in self._substitutes[feature]}

    def _feature(self, feature: int, rank: int) -> Feature:
        forward, inputs = self._forward, self._inputs[feature]
        unit = self._ordering.plan.units.of_feature[feature]
        entry, best = self._entries.get(unit), max(inputs, key=lambda i: forward.evidence[i])
        parts = [p for i in inputs if i in forward.inputs and (p := self._sample.inputs[i].part)]
        is_selected, drift = feature in self._selected, self._marginals.drift
        reason = self._why(feature, unit, rank, float(forward.evidence[best]))
        substitutes = self._substitutes.get(feature, [])[:_MAX_SUBSTITUTES]
        return Feature(
            name=self._names[feature],
            kind=self._dataset.usable[feature].kind,
            status=SELECTED if is_selected else DROPPED,
            reason=reason + (f", through its {' and '.join(parts)}" if parts else ""),
            score=entry.evidence if entry else float(forward.evidence[best]),
            chance_score=entry.critical if entry else forward.needed([best]),
            rank=rank,
            gain=self._ordering.gains.get(unit) if unit == feature else None,
            gain_alone=self._alone[self._names[feature]],
            substitutes=[self._names[other] for other in substitutes],
            drift=None if drift is None else float(drift[min(inputs)]),
            parts=parts if is_selected else [],
        )

    def _why(self, feature: int, unit: int, rank: int, evidence: float) -> str:
        ordering, alone = self._ordering, self._alone[self._names[feature]]
        entry, gain = self._entries.get(unit), ordering.gains.get(unit, 0.0)
        if feature in self._dataset.kept:
            return "kept on request"
        if unit != feature:
            return f"goes with its family, as {self._names[unit]!r} does"
        if unit in ordering.in_doubt:
            return (
                f"explains {_share(alone)} alone, and the rows are too few to show that it can go"
            )
        if entry and len(entry.block) > 1:
            others = ", ".join(repr(self._names[each]) for each in entry.block if each != unit)
            together = sum(ordering.gains[each] for each in entry.block)
            return f"adds {_share(together)} together with {others}"
        if not entry:
            # The screening's evidence is the gain net of what chance gives, in the same nats.
            gain = (
                evidence * self._ordering.best / self._forward.nats if self._forward.nats else 0.0
            )
        if rank == 1 and entry:
            return f"enters first, and explains {_share(gain)}"
        if rank == 1 or not self._entries:
            return f"explains {_share(alone)} on its own"
        reason = f"adds {_share(gain)} to the columns above it"
        if feature in self._selected:
            stays = unit in ordering.plan.preferred and gain < _LEAST_SHOWN
            return reason + (f", and stays for {named('prefer_run')}" if stays else "")
        if feature in self._stands_in_for:
            reason += f"; it follows {self._names[self._stands_in_for[feature]]!r}"
        elif not entry and gain >= _LEAST_SHOWN and evidence < self._forward.critical:
            reason += ", which chance could give"
        return (
            f"explains {_share(alone)} alone, but {reason}"
            if alone > max(2 * gain, 0.01)
            else reason
        )


def _share(d2: float) -> str:
    return f"{d2:.1%}" if d2 >= _LEAST_SHOWN / 2 else f"under {_LEAST_SHOWN:.1%}"
