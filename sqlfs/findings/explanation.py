"""Puts what was measured of a selection into the fields that `select` and `rank` share."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sqlfs.errors import named
from sqlfs.findings.leaks import leak_warnings
from sqlfs.findings.reasons import Reasons
from sqlfs.measures.effects import measure_effects
from sqlfs.model.drift import drifts_along, may_date_the_rows, stability_index
from sqlfs.model.held_out import Measured
from sqlfs.model.scorecard import scorecard
from sqlfs.results import Feature, SubsetScore
from sqlfs.results.features import DROPPED, SELECTED, SKIPPED
from sqlfs.search.study import Study
from sqlfs.search.worth import Worth


class Explanation:
    def __init__(self, study: Study, selected: Collection[int]) -> None:
        """`selected` holds features."""
        self._study, self._dataset, self._units = study, study.dataset, study.plan.units
        self.worth = Worth(study, self._units.of(selected))
        self._names = [profile.name for profile in study.dataset.usable]
        self._reasons = Reasons(self.worth, self._names)
        self._own = {
            each.feature: at for at, each in enumerate(study.sample.inputs) if not each.part
        }
        """Each feature's own input, as against the parts of a date."""
        self._used: dict[int, list[int]] = {}
        for index in study.candidates.design.inputs_of(self.worth.state.fit.at):
            self._used.setdefault(int(study.features[index]), []).append(index)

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
            scores[features] = SubsetScore(len(names), names, None, None, *_d2(measured), cost)
        return scores

    def fields(self) -> dict[str, Any]:
        """All but the columns and the subsets."""
        study, worth, dataset = self._study, self.worth, self._dataset
        selected = self._units.features(worth.selected)
        shown = [self._used.get(feature, [self._own[feature]])[0] for feature in selected]
        names = [(self._names[each.feature], each.part) for each in study.sample.inputs]
        warnings = [*study.sample.warnings, *leak_warnings(dataset, study)]
        if date := self._drifting_date():
            warnings.append(
                f"The target drifts along {date!r}, so D2 holds for rows of the same period, and "
                f"may not for later ones. To test on those, pass {named('order_by', date)}."
            )
        return dict(zip(("d2", "d2_low", "d2_high"), _d2(worth.own), strict=True)) | {
            "drifts_along": date,
            "warnings": warnings,
            "bin_effects": measure_effects(dataset, study.rows, shown),
            "model": scorecard(worth.state.fit, worth.own.scales, names, dataset.rows.class_names),
        }

    def _drifting_date(self) -> str | None:
        rows, usable = self._study.rows, self._dataset.usable
        dates = [
            at for at, p in enumerate(usable) if p.is_date and p.is_ordered and not rows.by_time
        ]
        dates = [at for at in dates if may_date_the_rows(rows, self._own[at], usable[at].name)]
        return next((usable[at].name for at in dates if drifts_along(rows, self._own[at])), None)

    def _feature(self, feature: int, rank: int) -> Feature:
        study, worth, unit = self._study, self.worth, self._units.of_feature[feature]
        profile, is_selected = self._dataset.usable[feature], unit in worth.swaps
        if profile.column == study.sample.group and not is_selected:
            return Feature(profile.name, profile.kind, SKIPPED, "groups the rows")
        parts = [p for i in self._used.get(feature, ()) if (p := study.sample.inputs[i].part)]
        lost, substitutes = worth.swaps.get(unit, (None, []))
        through = f", through its {' and '.join(parts)}" if parts else ""
        return Feature(
            name=profile.name,
            kind=profile.kind,
            status=SELECTED if is_selected else DROPPED,
            reason=self._reasons.of(feature, unit, rank) + through,
            score=float(worth.evidence[unit]) if worth.evidence[unit] > -np.inf else None,
            chance_score=worth.critical,
            rank=rank,
            gain=worth.gains.get(unit) if unit == feature else None,
            gain_alone=study.alone.d2s.get(unit) if unit == feature else None,
            substitutes=[self._names[other] for other in self._units.features(substitutes)],
            drift=stability_index(study.rows, self._own[feature]) if study.rows.by_time else None,
            parts=parts,
            frequency=worth.frequencies.get(unit, 0.0) if study.splits else None,
            d2_lost=lost,
            found_with=[self._names[other] for other in worth.partners(unit, by_genetic=True)],
        )


def _d2(measured: Measured) -> tuple[float, float, float]:
    """With its 95% interval."""
    margin = 1.96 * measured.error
    return measured.d2, measured.d2 - margin, min(measured.d2 + margin, 1)
