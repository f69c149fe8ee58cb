"""Splits the rows for validation, in the engine for selection and in memory for training."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.table import Column, Family, Table
from sqlfs.engines.templates import comma_list, double, seeded_hash
from sqlfs.errors import DataError
from sqlfs.preparation.coding import code_columns
from sqlfs.preparation.dataset import Dataset
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import NOMINAL, Profile

_Rows = tuple[str, NDArray[np.bool_], NDArray[np.bool_]]
"""The condition on the training rows, and masks of the training and the test rows."""

_REPEATS = 5
_TENTHS_TESTED = range(5, 10)


@dataclass(frozen=True)
class TrainTest:
    training_table: Table
    """The training rows under the user's column names, with the class as a number."""
    train: NDArray[np.bool_]
    test: NDArray[np.bool_]
    can_learn: bool
    """Whether the training rows have two classes and a column."""


@dataclass(frozen=True)
class SplitRows:
    names: list[str]
    values: NDArray[np.float64]
    """Rows by columns: numbers, or the codes of nominal values; NaN where missing."""
    levels: list[int]
    """How many codes each nominal column has; 0 for a numeric one."""
    labels: NDArray[np.int64]
    splits: list[TrainTest]
    by_time: bool


def split_rows(
    dataset: Dataset,
    profiles: Sequence[Profile],
    *,
    group: Column | None,
    time: Column | None,
    max_rows: int,
    seed: int,
) -> SplitRows:
    """Five splits into stratified halves, each used both ways; or five steps forward in time."""
    rows, engine = dataset.rows, dataset.rows.engine
    by_name = sorted(profiles, key=lambda profile: profile.name)
    columns = {f"c{index}": profile.column for index, profile in enumerate(by_name)}
    if by := time or group:
        columns["splitter"] = by
    copies = {name: replace(column, sql=name) for name, column in columns.items()}
    order = comma_list(
        [*(f"{_sort_key(rows, c)} asc nulls last" for c in copies.values()), "label asc"]
    )
    selected = _draw(rows, columns, order, max_rows, seed)

    splitter = _sort_key(rows, copies["splitter"]) if by else "cast(null as integer)"
    if time:
        statement = engine.sql("validation/periods", rows=selected, order=order, time=splitter)
    else:
        hashes = [seeded_hash(["unit"], _REPEATS * seed + repeat) for repeat in range(_REPEATS)]
        halves = comma_list(
            engine.sql("validation/half", hash=each, repeat=repeat)
            for repeat, each in enumerate(hashes)
        )
        statement = engine.sql(
            "validation/halves", rows=selected, order=order, group=splitter, halves=halves
        )
    drawn = replace(rows, relation=engine.materialize(statement), label="label", has_label="true")
    copy_of = {columns[name]: copy for name, copy in copies.items()}
    copied = [replace(profile, column=copy_of[profile.column]) for profile in profiles]
    values, levels, labels, parts = _fetch(drawn, copied, 1 if time else _REPEATS)

    label = Column(dataset.roles.target.name, "label", "INTEGER", Family.INTEGER)
    training_columns = (*(profile.column for profile in copied), label)
    splits = [
        TrainTest(
            Table(f"(select * from {drawn.relation} where {condition}) as half", training_columns),
            train,
            test,
            can_learn=bool(profiles) and len(np.unique(labels[train])) > 1,
        )
        for condition, train, test in (_steps_in_time(parts[0]) if time else _halves(parts))
    ]
    if not splits or not all(split.train.any() and split.test.any() for split in splits):
        raise DataError(
            f"The rows cannot be split by {by.name!r}: it has too few different values. Choose "
            "another column."
            if by
            else "There are too few rows to hold some out."
        )
    return SplitRows([each.name for each in profiles], values, levels, labels, splits, bool(time))


def _sort_key(rows: LabelledRows, column: Column) -> str:
    engine = rows.engine
    is_ordered = column.family in (Family.TEMPORAL, Family.DECIMAL)
    return engine.as_number(column) if is_ordered else engine.as_exact(column)


def _draw(
    rows: LabelledRows, columns: dict[str, Column], order: str, max_rows: int, seed: int
) -> str:
    values = {name: column.sql for name, column in columns.items()}
    if rows.count <= max_rows:
        return rows.select(values)
    fingerprint = rows.engine.fingerprint([*values.values(), rows.label])
    return rows.engine.sql(
        "validation/thinned",
        rows=rows.select(values | {"fingerprint": fingerprint}),
        share=double(max_rows / rows.count),
        seeded_hash=seeded_hash(["fingerprint"], seed),
        order=order,
        values=comma_list(values),
    )


def _fetch(
    rows: LabelledRows, profiles: Sequence[Profile], part_count: int
) -> tuple[NDArray[np.float64], list[int], NDArray[np.int64], list[NDArray[np.int64]]]:
    nominal = [profile for profile in profiles if profile.kind == NOMINAL]
    codings = dict(zip(nominal, enumerate(code_columns(rows, nominal, {})), strict=True))
    inner = {name: name for name in ["row_index", *(f"part{part}" for part in range(part_count))]}
    outer = list(inner)[1:]
    for at, profile in enumerate(profiles):
        if profile in codings:
            index, coding = codings[profile]
            inner[f"v{index}"] = coding.value
            value = f"case when v{index} is not null then cast({coding.code} as double) end"
        else:
            inner[value := f"u{at}"] = profile.as_double(rows)
        outer.append(f"coalesce({value}, {double(math.nan)}) as x{at}")
    fetched = rows.engine.arrays(
        rows.engine.sql(
            "validation/training_values",
            rows=rows.select(inner),
            values=comma_list(outer),
            joins=" ".join(coding.join for _, coding in codings.values()),
        )
    )
    labels = fetched["label"].astype(np.int64)
    values = np.empty((len(labels), len(profiles)))
    levels = []
    for at, profile in enumerate(profiles):
        values[:, at] = fetched[f"x{at}"]
        levels.append(_close_gaps(values[:, at]) if profile in codings else 0)
    return values, levels, labels, [fetched[f"part{part}"] for part in range(part_count)]


def _close_gaps(codes: NDArray[np.float64]) -> int:
    """Renumbers codes in place, since a tree has a branch for each, and returns their count."""
    known = ~np.isnan(codes)
    used, codes[known] = np.unique(codes[known], return_inverse=True)
    return max(len(used), 1)


def _halves(parts: Sequence[NDArray[np.int64]]) -> list[_Rows]:
    return [
        (f"part{repeat} = {half}", part == half, part != half)
        for repeat, part in enumerate(parts)
        for half in (0, 1)
    ]


def _steps_in_time(tenths: NDArray[np.int64]) -> list[_Rows]:
    """Each tenth of the later half is predicted from all that came before it."""
    return [
        (f"part0 < {tenth}", tenths < tenth, tenths == tenth)
        for tenth in _TENTHS_TESTED
        if (tenths == tenth).any()
    ]
