"""Periods and folds of groups, as SQL can tell them for any row, drawn or not."""

from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Integers
from sqlfs.engines.base import Engine
from sqlfs.engines.templates import bisect_case, double
from sqlfs.model.rows import Rows
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.sample.folds import periods


class Strata(NamedTuple):
    sql: str
    """A row's stratum, from 0."""
    of_sample: Integers
    number: int


def _single(rows: Rows) -> Strata:
    return Strata("0", np.zeros(len(rows), np.intp), 1)


def by_period(dataset: Dataset, rows: Rows, count: int | None = None) -> Strata:
    """So many stretches of time, or else the sample's folds. No time is the earliest."""
    if rows.times is None or dataset.roles.time is None:
        return _single(rows)
    times = np.nan_to_num(rows.times, nan=-np.inf, posinf=np.inf, neginf=-np.inf)
    own = np.unique(periods(rows.times, count), return_inverse=True)[1] if count else rows.fold
    ends = [double(times[own == each].max()) for each in range(own.max())]
    time = f"cast({dataset.rows.engine.as_number(dataset.roles.time)} as double)"
    sql = f"case when {time} is null then 0 else {bisect_case(time, ends)} end"
    return Strata(sql, own, len(ends) + 1)


def by_group(engine: Engine, rows: Rows, count: int) -> Strata:
    """Up to so many ranges of the groups' sorted values. Rows without a group are in the last."""
    if (group := rows.sample.group_values) is None:
        return _single(rows)
    values = group.values[rows.drawn]
    distinct = np.unique(values[~np.isnan(values)])
    ends = np.array([some[-1] for some in np.array_split(distinct, count) if len(some)][:-1])
    bounds = [engine.constant(group.labels[int(x)] if group.labels else x) for x in ends.tolist()]
    return Strata(bisect_case(group.sql, bounds), ends.searchsorted(values), len(ends) + 1)
