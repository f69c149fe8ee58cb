"""Holds a short table's numbers in memory, since DuckDB spends longer on planning a column than
NumPy does on sorting a few thousand values."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.engines.table import Column
from sqlfs.preparation.labelled import LabelledRows, chunks, per_statement


class Held(NamedTuple):
    row_numbers: Integers
    """Sorted."""
    values: Floats
    """NaN where missing."""


def hold_numbers(
    rows: LabelledRows, columns: Sequence[Column]
) -> Iterator[tuple[Column, dict[str, Any]]]:
    """The fields of each column's profile; not of one whose values a DOUBLE may not hold well."""
    for chunk in chunks(columns, per_statement(len(columns))):
        listed = ", ".join([str(rows.row_number), *(column.sql for column in chunk)])
        query = rows.engine.select(listed, rows.relation, rows.has_label)
        numbers, *fetched = rows.engine.arrays(f"{query} order by 1").values()
        values, missing = np.array(fetched, float), np.zeros(len(chunk), int)
        for at, each in enumerate(fetched):
            if isinstance(each, np.ma.MaskedArray):
                values[at, each.mask], missing[at] = np.nan, each.mask.sum()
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
        is_plain = np.maximum(-low, high) < 2**53
        by_column = zip(*(each.tolist() for each in facts.values()), strict=True)
        for column, own, line, plain in zip(chunk, by_column, values, is_plain, strict=True):
            if plain:
                yield column, dict(zip(facts, own, strict=True), held=Held(numbers, line))
