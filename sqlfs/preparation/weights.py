"""Frequency weights and sampling weights, as integers whose sums are exact in any order."""

import math
from dataclasses import replace

from sqlfs.engines.table import Column
from sqlfs.engines.templates import double
from sqlfs.errors import DataError, named
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.roles import Roles

# Sums stay exact in a DOUBLE up to this.
_MAX_MASS = 2**52
_MAX_STEPS = 2**32


def weigh_rows(rows: LabelledRows, roles: Roles) -> LabelledRows:
    """Rows of count or weight 0 are left out."""
    total = 0.0
    if roles.count:
        value, total, _ = _checked(rows, roles.count, "count", "whole numbers")
        if total >= _MAX_MASS:
            raise DataError(
                f"{named('count')}: {roles.count.name!r} must hold counts that add up to under "
                f"{_MAX_MASS:.2g}, but they give {total:.2g}. If only their proportions matter, "
                f"name it in {named('weight')}."
            )
        frequency = f"cast({value} as bigint)"
        rows = replace(rows, frequency=frequency, mass=frequency, has_label=f"{value} > 0")
    if roles.weight:
        value, _, largest = _checked(rows, roles.weight, "weight", "numbers")
        [(present,)] = rows.aggregate([value], ["count({0})"])
        steps = min(_MAX_STEPS, _MAX_MASS // int(total or present))
        mass = f"({rows.frequency} * cast(ceil({value} / {double(largest)} * {steps}) as bigint))"
        rows = replace(rows, mass=mass, has_label=f"{rows.has_label} and {value} > 0")
    return rows


def _checked(
    rows: LabelledRows, column: Column, option: str, kind: str
) -> tuple[str, float, float]:
    """The column's SQL, sum and maximum."""
    value = f"cast({rows.engine.as_number(column)} as double)"
    fractions = "count(case when {0} % 1 > 0 then 1 end)" if option == "count" else "0"
    aggregates = ["count(*) - count({0})", fractions, "min({0})", "max({0})", "sum({0})"]
    [(missing, fractional, low, high, total)] = rows.aggregate([value], aggregates)
    if missing or fractional or not high or low < 0 or math.isinf(total):
        holds = f"{missing:,} row(s) have none" if missing else f"it has {low} to {high}"
        raise DataError(
            f"{named(option)}: {column.name!r} must hold finite {kind} from 0 up, not all 0, in "
            f"every row, but {holds}. Mend it with {named('query')}."
        )
    return value, total, high
