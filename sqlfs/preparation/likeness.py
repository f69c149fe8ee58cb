"""Whether the order of a target's values means something, as the other columns show."""

from dataclasses import replace

import numpy as np

from sqlfs.engines.templates import comma_list, double
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import FINITE, NUMERIC, profile_columns
from sqlfs.preparation.roles import Roles

_MAX_VOTERS = 100  # More columns cost time, and seldom turn the vote.
_MIN_ROWS = 5  # In fewer rows, a share says nothing.
_MIN_DEVIATIONS = 5  # Standard deviations: beyond chance, even among a hundred columns.
_MIN_LIKENESS = 1 / 3  # Codes in an arbitrary order have about 0, and a smooth trend nearly 1.


def neighbours_are_alike(rows: LabelledRows, roles: Roles) -> bool:
    """Whether the other columns change smoothly along `rows.label`, or show no change at all.

    Each column is cut in two. If its shares differ among the labels, it votes with their
    autocorrelation from one label to the next, net of sampling noise.
    """
    features = sorted(set(roles.features) - set(roles.set_aside), key=lambda each: each.name)
    voters = tuple(features[:: len(features) // _MAX_VOTERS + 1])
    usable = [p for p in profile_columns(rows, replace(roles, features=voters)) if not p.skipped]
    numbers = [each.as_double(rows) for each in usable if each.kind == NUMERIC]
    means = rows.aggregate(numbers, [f"avg({FINITE})"])
    tests = [f"{x} > {double(mean or 0)}" for x, (mean,) in zip(numbers, means, strict=True)]
    modes = [(p.value(rows), p.mode) for p in usable if p.kind != NUMERIC and p.mode is not None]
    tests += [f"{value} = {rows.engine.constant(mode)}" for value, mode in modes]
    halves = {f"v{at}": test for at, test in enumerate(tests)}
    statement = rows.engine.sql(
        "preparation/aggregates_by_label",
        aggregates=comma_list(["count(*)", *(f"count(case when {v} then 1 end)" for v in halves)]),
        rows=rows.select(halves),
    )
    counts = np.array([row for row in rows.engine.rows(statement) if row[0] >= _MIN_ROWS], float)
    if (pairs := len(counts) - 1) < 2:
        return True
    sizes, hits = counts[:, :1], counts[:, 1:]
    share = hits.sum(axis=0) / sizes.sum()
    away, noise = hits / sizes - share, share * (1 - share)
    weight = 2 / (1 / sizes[1:] + 1 / sizes[:-1])
    common = (weight * away[1:] * away[:-1]).sum(axis=0)
    spread = (weight * (away[1:] ** 2 + away[:-1] ** 2) / 2).sum(axis=0) - pairs * noise
    tells = spread > _MIN_DEVIATIONS * np.sqrt(2 * pairs) * noise
    return not tells.any() or bool(np.median(common[tells] / spread[tells]) > _MIN_LIKENESS)
