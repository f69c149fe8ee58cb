"""The inconsistency count as one query over the user's own table."""

from collections.abc import Mapping, Sequence

from sqlfs.engines.templates import bisect_case, comma_list, double
from sqlfs.measures.inconsistency import Weights
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import Profile


def standalone_query(
    rows: LabelledRows,
    relation: str,
    profiles: Sequence[Profile],
    cuts: Mapping[int, Sequence[float]],
    weights: Weights,
) -> str:
    values = [
        _binned(profile.as_double(rows), cuts[index]) if index in cuts else profile.value(rows)
        for index, profile in enumerate(profiles)
    ]
    keys = {f"key{number}": value for number, value in enumerate(values or ["0"], 1)}
    return rows.engine.sql(
        "measures/standalone_squares" if rows.number else "measures/standalone",
        table=relation,
        values=",\n        ".join(f"{value} as {key}" for key, value in keys.items()),
        keys=comma_list(keys),
        target=rows.number or rows.label,
        frequency=rows.frequency,
        mass=rows.mass,
        has_label=rows.has_label,
        weight=weights.sql,
    )


def _binned(value: str, cuts: Sequence[float]) -> str:
    return f"case when {value} is not null then {bisect_case(value, [*map(double, cuts)])} end"
