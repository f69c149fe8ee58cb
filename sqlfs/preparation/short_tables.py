"""Holds a short table's numbers in memory, since DuckDB spends longer on planning a column than
NumPy does on sorting a few thousand values."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.engines.table import Column
from sqlfs.engines.templates import comma_list
from sqlfs.preparation.labelled import LabelledRows, chunks, per_statement


class Held(NamedTuple):
    row_numbers: Integers
    """Sorted."""
    values: Floats
    """NaN where missing."""


def hold_numbers(
    rows: LabelledRows, columns: Sequence[Column]
) -> Iterator[tuple[Column, dict[str, Any]]]:
    """The fields of each column's profile; not of one with NaN, infinities or huge integers."""
    for chunk in chunks(columns, per_statement(len(columns))):
        numbers, values, missing = _fetch(rows, chunk)
        if not np.diff(numbers).all():
            return  # Each Parquet file numbers its own rows, so the numbers identify none.
        ordered, last = np.sort(values), np.maximum(len(numbers) - missing - 1, 0)
        low, high, median = (ordered[range(len(chunk)), at] for at in (0, last, last // 2))
        facts = {
            "missing": missing,
            "distinct": 1 + (ordered[:, 1:] > ordered[:, :-1]).sum(1),
            "low": low,
            "high": high,
            "mode": median,
            "unusual": len(numbers) - missing - (ordered == median[:, None]).sum(1),
        }
        is_plain = np.maximum(-low, high) < 2**53  # NaN sorts last, and fails this too.
        by_column = zip(*(each.tolist() for each in facts.values()), strict=True)
        for column, own, line, plain in zip(chunk, by_column, values, is_plain, strict=True):
            if plain:
                yield column, dict(zip(facts, own, strict=True), held=Held(numbers, line))


def _fetch(rows: LabelledRows, columns: Sequence[Column]) -> tuple[Integers, Floats, Integers]:
    """The rows' numbers, the values by column and row, and how many of each column are NULL."""
    asked = [column for column in columns if column.name not in rows.arrays]
    listed = comma_list([rows.row_number, *(column.sql for column in asked)])
    query = rows.engine.select(listed, rows.relation, rows.has_label)
    numbers, *fetched = rows.engine.arrays(f"{query} order by 1 asc").values()
    values, answers = np.empty((len(columns), len(numbers))), iter(fetched)
    missing = np.zeros(len(columns), int)
    for at, column in enumerate(columns):
        if column.name in rows.arrays:
            values[at] = rows.arrays[column.name][numbers]
            missing[at] = np.count_nonzero(np.isnan(values[at]))
        else:
            values[at] = np.ma.filled((own := next(answers)).astype(float), np.nan)
            missing[at] = np.count_nonzero(np.ma.getmask(own))
    return numbers, values, missing
