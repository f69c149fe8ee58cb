"""Puts an answer into the fields that `select` and `rank` share."""

import math
from typing import Any

import numpy as np

from sqlfs.errors import named
from sqlfs.findings.leaks import leak_warnings
from sqlfs.findings.reasons import Reasons
from sqlfs.findings.references import references
from sqlfs.measures.effects import measure_effects
from sqlfs.model.drift import drifts_along, may_date_the_rows, stability_index
from sqlfs.model.held_out import Measured
from sqlfs.model.rows import Rows
from sqlfs.model.scorecard import Scorecard
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample.inputs import input_names
from sqlfs.results import Feature, SubsetScore
from sqlfs.results.features import DROPPED, GROUPS_THE_ROWS, SELECTED, SKIPPED
from sqlfs.search.answer import Answer


class Explanation:
    def __init__(self, dataset: Dataset, answer: Answer) -> None:
        self._dataset, self._answer, self._units = dataset, answer, answer.plan.units
        self._sample, self._names = answer.rows.sample, [each.name for each in dataset.usable]
        self._reasons, inputs = Reasons(answer, self._names), self._sample.inputs
        self._own = _own_inputs(answer.first_rows)
        self._used: dict[int, list[int]] = {}
        for index in (index for member in answer.members.values() for index in member.inputs):
            self._used.setdefault(inputs[index].feature, []).append(index)

    def features(self) -> list[Feature]:
        """By rank."""
        order = self._units.features(self._answer.order)
        return [self._feature(feature, rank) for rank, feature in enumerate(order, 1)]

    def subsets(self) -> dict[frozenset[int], SubsetScore]:
        """By their features. Their rates are left to the caller."""
        scores = {}
        for units, measured in self._answer.subsets.items():
            features = frozenset(self._units.features(units))
            names, cost = self._dataset.names_of(features), self._answer.plan.cost(features)
            scores[features] = SubsetScore(len(names), names, None, None, *_d2(measured), cost)
        return scores

    def fields(self) -> dict[str, Any]:
        """All but the columns and the subsets."""
        answer, dataset = self._answer, self._dataset
        selected = self._units.features(answer.members)
        own = _own_inputs(answer.rows)
        shown = [self._used.get(feature, [own[feature]])[0] for feature in selected]
        keys = [at for each in answer.members.values() if each.is_by_key for at in each.inputs]
        names = input_names(dataset, self._sample.inputs)
        model = Scorecard(answer.fit, answer.measured.scales).model(names, dataset.rows.class_names)
        warnings = [*self._sample.warnings, *leak_warnings(dataset, dataset, answer.alone)]
        warnings += answer.fit.moments.design.target.kind.doubts(answer.rows)
        kind, scores = answer.measured.held_out or (None, np.zeros(0))
        figures = kind.figures(scores) if kind else {}
        if date := self._drifting_date():
            warnings.append(
                f"The target drifts along {date!r}, so D2 holds for rows of the same period, and "
                f"may not for later ones. To test on those, pass {named('order_by', date)}."
            )
        return (
            dict(zip(("d2", "d2_low", "d2_high"), _d2(answer.measured), strict=True))
            | figures
            | {
                "d2_all": answer.d2_all,
                "drifts_along": date,
                **self._rows_seen(),
                "warnings": warnings,
                "bin_effects": measure_effects(dataset, answer.rows, shown, keys),
                "model": model,
                "references": tuple(references(dataset, answer.rows, shown, model)),
            }
        )

    def _rows_seen(self) -> dict[str, int | None]:
        answer, count = self._answer, self._dataset.rows.count
        first, last = (each.sample.rows for each in (answer.first_rows, answer.rows))
        return {
            "sampled_rows": first,
            "key_rows": count if answer.beyond.has_keys else None,
            "checked_rows": None if answer.beyond.quiet is None else count,
            "second_sample_rows": None if answer.rows is answer.first_rows else last,
        }

    def _drifting_date(self) -> str | None:
        rows = self._answer.first_rows
        for feature, each in enumerate(self._dataset.usable):
            index, is_date = self._own[feature], each.is_date and each.is_ordered
            is_likely = is_date and not rows.by_time and may_date_the_rows(rows, index, each.name)
            if is_likely and drifts_along(rows, index):
                return each.name
        return None

    def _feature(self, feature: int, rank: int) -> Feature:
        answer, unit = self._answer, self._units.of_feature[feature]
        profile, member = self._dataset.usable[feature], answer.members.get(unit)
        if profile.column == self._sample.group and not member:
            return Feature(profile.name, profile.kind, SKIPPED, GROUPS_THE_ROWS)
        parts = [p for i in self._used.get(feature, ()) if (p := self._sample.inputs[i].part)]
        through = f", through its {' and '.join(parts)}" if parts else ""
        substitutes = self._units.features(member.substitutes if member else ())
        return Feature(
            name=profile.name,
            kind=profile.kind,
            status=SELECTED if member else DROPPED,
            reason=self._reasons.of(feature, unit, rank) + through,
            score=answer.evidence[unit] if answer.evidence[unit] > -math.inf else None,
            chance_score=answer.critical,
            rank=rank,
            gain=answer.gains.get(unit) if unit == feature else None,
            gain_alone=answer.alone.d2s.get(unit) if unit == feature else None,
            substitutes=[self._names[other] for other in substitutes],
            drift=stability_index(answer.first_rows, self._own[feature])
            if answer.rows.by_time
            else None,
            parts=parts,
            frequency=None if answer.frequencies is None else answer.frequencies.get(unit, 0.0),
            d2_lost=member.lost if member else None,
            found_with=[self._names[u] for u in member.partners]
            if member and member.is_bred
            else [],
        )


def _own_inputs(rows: Rows) -> dict[int, int]:
    """Each feature's own input, as against the parts of a date."""
    return {each.feature: at for at, each in enumerate(rows.sample.inputs) if not each.part}


def _d2(measured: Measured) -> tuple[float, float, float]:
    """With its 95% interval."""
    return measured.d2, measured.d2 - measured.margin, min(measured.d2 + measured.margin, 1)
