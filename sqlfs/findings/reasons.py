"""Puts what was measured of each column into a result's fields, and into plain words."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sqlfs.engines.table import Family
from sqlfs.errors import named
from sqlfs.findings.leaks import leak_warnings
from sqlfs.measures.effects import measure_effects
from sqlfs.model.drift import drifts_along, stability_index
from sqlfs.model.held_out import Measured
from sqlfs.model.scorecard import scorecard
from sqlfs.results import Feature, SubsetScore
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED
from sqlfs.search.study import Study
from sqlfs.search.worth import Worth

_LEAST_SHOWN = 0.001


class Explanation:
    def __init__(self, study: Study, selected: Collection[int]) -> None:
        """`selected` holds features."""
        self._study, self._dataset, self._units = study, study.dataset, study.plan.units
        self.worth = worth = Worth(study, sorted(self._units.of(selected)))
        self._names = [profile.name for profile in study.dataset.usable]
        self._stands_in_for = {
            other: unit for unit in reversed(worth.selected) for other in worth.swaps[unit][1]
        }
        fit, terms = worth.state.fit, study.candidates.design.terms
        numbers = dict.fromkeys(study.candidates.design.term_of[fit.at].tolist())
        self._inputs: dict[int, list[int]] = {}
        """Each feature's: those in the model, or else the column itself."""
        for index in dict.fromkeys(index for at in numbers for index in terms[at].inputs):
            self._inputs.setdefault(int(study.features[index]), []).append(index)
        self._own = {
            each.feature: at for at, each in enumerate(study.sample.inputs) if not each.part
        }
        self._blocks = {
            at: set(study.market.item_of[list(terms[at].inputs)].tolist())
            for at in numbers
            if terms[at].inputs[1:]
        }

    def features(self) -> list[Feature]:
        """By rank."""
        order = self._units.features(self.worth.order)
        return [self._feature(feature, rank) for rank, feature in enumerate(order, 1)]

    def subsets(self) -> dict[frozenset[int], SubsetScore]:
        """By their features. Their rates are left to the caller."""
        scores = {}
        for units, measured in self.worth.subsets():
            features = frozenset(self._units.features(units))
            names, cost = self._dataset.names_of(features), self._study.plan.cost(features)
            scores[features] = SubsetScore(
                len(names), names, None, None, **_d2(measured), cost=cost
            )
        return scores

    def fields(self) -> dict[str, Any]:
        """Those that `select` and `rank` share, but for the columns and the subsets."""
        study, worth, dataset = self._study, self.worth, self._dataset
        shown = [
            self._inputs.get(f, [self._own[f]])[0] for f in self._units.features(worth.selected)
        ]
        names = [(self._names[each.feature], each.part) for each in study.sample.inputs]
        alone = {
            self._names[u]: d2
            for u, d2 in worth.alone.items()
            if worth.evidence_alone[u] > worth.critical
        }
        date, warnings = (
            self._drifting_date(),
            [*study.sample.warnings, *leak_warnings(dataset, alone)],
        )
        if date:
            warnings.append(
                f"The target drifts along {date!r}, so D2 holds for rows of the same period, and "
                f"may not for later ones. To test on those, pass {named('order_by', date)}."
            )
        return {
            **_d2(worth.own),
            "drifts_along": date,
            "warnings": warnings,
            "bin_effects": measure_effects(dataset, study.rows, shown),
            "model": scorecard(worth.state.fit, worth.own.scales, names, dataset.rows.class_names),
        }

    def _drifting_date(self) -> str | None:
        rows = self._study.rows
        for feature, profile in enumerate(self._dataset.usable):
            is_date = (
                profile.column.family is Family.TEMPORAL
                and profile.column.sql_type.startswith(("DATE", "TIMESTAMP"))
            )
            if (
                is_date
                and profile.is_ordered
                and not rows.by_time
                and drifts_along(rows, self._own[feature])
            ):
                return profile.name
        return None

    def _feature(self, feature: int, rank: int) -> Feature:
        study, worth, unit = self._study, self.worth, self._units.of_feature[feature]
        profile, is_selected = self._dataset.usable[feature], unit in worth.swaps
        if profile.column == study.sample.group and not is_selected:
            return Feature(profile.name, profile.kind, SKIPPED, "groups the rows")
        parts = [p for i in self._inputs.get(feature, ()) if (p := study.sample.inputs[i].part)]
        lost, substitutes = worth.swaps.get(unit, (None, []))
        found = [
            block
            for at, block in self._blocks.items()
            if at in study.candidates.together and unit in block
        ]
        found_with = sorted(set().union(*found) - {unit})
        reason = self._why(feature, unit, rank) + (
            f", through its {' and '.join(parts)}" if parts else ""
        )
        return Feature(
            name=profile.name,
            kind=profile.kind,
            status=SELECTED if is_selected else DROPPED,
            reason=reason,
            score=float(worth.evidence[unit]) if np.isfinite(worth.evidence[unit]) else None,
            chance_score=worth.critical,
            rank=rank,
            gain=worth.gains.get(unit) if unit == feature else None,
            gain_alone=worth.alone.get(unit) if unit == feature else None,
            substitutes=[self._names[other] for other in self._units.features(substitutes)],
            drift=stability_index(study.rows, self._own[feature]) if study.rows.by_time else None,
            parts=parts,
            frequency=worth.frequencies.get(unit, 0.0) if study.splits else None,
            d2_lost=lost,
            found_with=[self._names[other] for other in found_with],
        )

    def _why(self, feature: int, unit: int, rank: int) -> str:
        study, worth = self._study, self.worth
        alone, gain = worth.alone.get(unit) or 0, worth.gains.get(unit)
        if unit != feature:
            return f"goes with its family, as {self._names[unit]!r} does"
        if unit in worth.swaps:
            return self._why_selected(unit, rank, gain or 0)
        if unit in study.dead:
            return "tells in the earlier rows, but adds nothing in the later ones"
        if study.by_cost and feature in study.unbought:
            return (
                f"explains {_share(alone)} alone, and its cost was not paid"
                if alone
                else "its cost was not paid"
            )
        evidence, further, _ = (each[unit] for each in worth.further)
        above = " to the columns above it" if worth.measured else ""
        if gain is not None:
            reason = f"adds {_share(gain)}{above}"
        elif not np.isfinite(evidence):
            reason = "tells too little alone to be among the candidates"
        elif evidence < worth.critical:
            reason = f"adds no more than chance would{above}"
        else:
            reason = (
                f"adds less than {self._names[worth.measured[-1]]!r} does"
                if worth.measured
                else "has no room"
            )
        if unit in self._stands_in_for:
            reason += f"; it could stand in for {self._names[self._stands_in_for[unit]]!r}"
        return (
            f"explains {_share(alone)} alone, but {reason}"
            if alone > max(2 * (gain or 0), 0.01)
            else reason
        )

    def _why_selected(self, unit: int, rank: int, gain: float) -> str:
        study, worth, lost = self._study, self.worth, self.worth.swaps[unit][0]
        if gain <= -_LEAST_SHOWN / 2:
            reason = f"lowers the held-out D2 by {-gain:.1%} as it enters"
        else:
            reason = (
                f"enters first, and explains {_share(gain)}"
                if rank == 1
                else f"adds {_share(gain)} to the columns above it"
            )
        partners = set().union(*(block for block in self._blocks.values() if unit in block)) - {
            unit
        }
        if unit in study.plan.kept:
            return "kept on request" + (
                f", though it {reason}" if gain <= -_LEAST_SHOWN / 2 else ""
            )
        if partners and lost > 2 * max(gain, _LEAST_SHOWN):
            others = ", ".join(
                repr(self._names[each]) for each in worth.selected if each in partners
            )
            return f"tells together with {others}: {_share(lost)} goes without it" + (
                f", though it {reason}" if gain <= -_LEAST_SHOWN / 2 else ""
            )
        if gain >= _LEAST_SHOWN / 2:
            return reason
        if unit in study.plan.preferred:
            return f"{reason}, and stays for {named('prefer_run')}"
        if unit in study.search.whole.path.decisive:
            return f"{reason}, but settles the few rows that it bears on"
        if unit not in study.selected:
            return f"{reason}, and is there for the number of columns or the rate"
        return f"{reason}, but the selection as a whole does better than any smaller one"


def _d2(measured: Measured) -> dict[str, float]:
    margin = 1.96 * measured.error
    return {
        "d2": measured.d2,
        "d2_low": measured.d2 - margin,
        "d2_high": min(measured.d2 + margin, 1),
    }


def _share(d2: float) -> str:
    return f"{d2:.1%}" if d2 >= _LEAST_SHOWN / 2 else f"under {_LEAST_SHOWN:.1%}"
