"""Any kind of target as sums that SQL can take, and what a model expects of them.

A target is a few *amounts* over a *size*: a number over 1, a count over its exposure, an event over
the cumulative hazard at its time, or an indicator of each class but the first over 1.
"""

from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, sum_by
from sqlfs.engines.templates import balanced, bisect_case, double
from sqlfs.measures.all_rows.fragments import clipped
from sqlfs.model.fit import Fit
from sqlfs.model.kinds.counts import MAX_SCORE
from sqlfs.model.kinds.survival import Survival
from sqlfs.model.rows import Rows
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.results.model import IDENTITY, LOGIT, Model

# Many classes are coded as so many random numbers, each of which costs a sum for every column.
_CODES = 16
# The cumulative hazard is taken to be level within so many quantiles of the times.
_HAZARD_STEPS = 64


class Figure(NamedTuple):
    """Something that each row has: the SQL for any row, and its values in the sample."""

    sql: str
    values: Floats


def size_of(table: LabelledRows, fit: Fit, scores: Floats) -> Figure:
    """Over the table's columns. `scores` are the fit's, by dimension and row."""
    rows, kind = fit.moments.design.rows, fit.moments.design.target.kind
    if not isinstance(kind, Survival):
        return Figure(table.exposure, rows.companion) if table.exposure else ones(rows)
    shares = np.arange(1, _HAZARD_STEPS) / _HAZARD_STEPS
    ends = np.unique(np.quantile(rows.target, shares, method="lower"))
    steps = ends.searchsorted(rows.target)
    events, risks = (
        sum_by(steps, rows.weights * each[0], len(ends) + 1)
        for each in (kind.evaluate(scores)[1], np.exp(scores.clip(-MAX_SCORE, MAX_SCORE)))
    )
    # The last step may be empty.
    hazards = np.maximum.accumulate(events / risks.clip(1e-300))
    sql = bisect_case(str(table.number), [*map(double, ends)], [*map(double, hazards)])
    return Figure(sql, hazards[steps])


def ones(rows: Rows) -> Figure:
    return Figure(double(1), np.ones(len(rows)))


def amounts_of(table: LabelledRows, rows: Rows, model: Model) -> list[Figure]:
    """Over `label` and `number`, which of survival is the event."""
    if rows.classes:
        return [
            Figure(f"cast(label = {label} as integer)", (rows.target == label).astype(float))
            for label in range(1, rows.classes)
        ]
    return [_bounded(Figure("number", rows.companion if table.event else rows.target), model)]


def means_of(model: Model, sums: Floats) -> list[Figure]:
    """Of each amount for a size of 1, over the sums of the points `s0`, `s1` and so on."""
    means = [Figure(f"s{at}", own) for at, own in enumerate(sums)][bool(model.classes) :]
    if model.link != IDENTITY:
        limits = -MAX_SCORE, MAX_SCORE
        means = [Figure(f"exp({clipped(x, *limits)})", np.exp(y.clip(*limits))) for x, y in means]
    if model.link == LOGIT:
        sql, total = balanced(["1", *(x for x, _ in means)], "+"), 1 + sum(y for _, y in means)
        means = [Figure(f"({x} / {sql})", y / total) for x, y in means]
    return [_bounded(each, model) for each in means]


def _bounded(figure: Figure, model: Model) -> Figure:
    if (low := model.low) is None or (high := model.high) is None:
        return figure
    return Figure(clipped(figure.sql, low, high), figure.values.clip(low, high))


def codes_of(table: LabelledRows, rows: Rows) -> list[Figure]:
    """The amounts of classes that are too many for an indicator each."""
    shape = min(_CODES, rows.classes - 1), rows.classes
    codes, lookup = np.random.default_rng(0).integers(0, 1000, shape), table.engine.functions.lookup
    return [Figure(lookup(own, "label"), own[rows.labels].astype(float)) for own in codes]
