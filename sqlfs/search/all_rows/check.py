"""Tests each dropped column against the residuals of all rows."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from sqlfs.measures.all_rows.by_slope import SlopeTests
from sqlfs.measures.all_rows.by_value import value_tests
from sqlfs.measures.all_rows.residuals import AllResiduals
from sqlfs.model.binning import FINE
from sqlfs.model.fit import Fit
from sqlfs.preparation.dataset import Dataset
from sqlfs.progress import Progress
from sqlfs.search.forward.choices import Choices

# The chance that any of the tests takes noise for a cause.
_FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Check:
    quiet: frozenset[int]
    """The units that add no more than chance would."""
    gains: Mapping[int, float]
    """Of the others, the highest first: the share of the fit's error that each would remove."""


def check_on_all_rows(
    dataset: Dataset, fit: Fit, choices: Choices, selected: Collection[int], progress: Progress
) -> Check:
    """`fit` is the selection's."""
    rows, target, unit_of = (
        fit.moments.design.rows,
        fit.moments.design.target,
        choices.unit_of.tolist(),
    )
    dropped = {*unit_of} - {*selected} - choices.barred
    if not dropped:
        return Check(frozenset(), {})
    has_steps, by_value, beside = dict[int, bool](), [], []
    for index, each in enumerate(rows.sample.inputs):
        values = dataset.usable[each.feature].distinct
        if unit_of[index] in dropped:
            is_few = bool(each.part) or (each.is_integer and values <= 2 * FINE)
            is_key = each.is_integer and values <= dataset.rows.count / 2
            has_steps |= {index: not is_few} if each.is_ordered else {}
            # A slope says all of two values.
            by_value += [index] * (
                not each.is_ordered or bool(each.part) or (is_key and values > 2)
            )
        elif unit_of[index] in selected and each.is_ordered:
            beside.append(index)
    progress.check_time()
    slopes = SlopeTests(residuals := AllResiduals(dataset, fit), has_steps, beside)
    if by_value:
        progress.check_time()
    tests = [*slopes, *value_tests(residuals, slopes.levels, by_value)]
    critical = math.sqrt(2 * math.log(max(len(tests), 1) / _FALSE_ALARMS))
    # All rows are worth so many times the sample, whose rows were not all drawn alike.
    variances = target.weights**2 * target.residuals
    worth = fit.moments.weight * variances.sum() / (variances @ rows.sample.chances[rows.drawn])
    gains: dict[int, float] = {}
    for index, test in sorted(tests, key=lambda each: -each[1].gain):
        if test.deviations > critical:
            gains.setdefault(unit_of[index], test.gain / len(residuals.names) / worth)
    return Check(frozenset(dropped - gains.keys()), gains)
