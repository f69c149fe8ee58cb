"""The inconsistency count as one query over the user's own table."""

from collections.abc import Mapping, Sequence

from sqlfs.engines.templates import bisect_case, comma_list, double
from sqlfs.measures.inconsistency import Weights
from sqlfs.preparation.encoded import by_label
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
        _binned(profile.as_double(rows), cuts[place]) if place in cuts else profile.value(rows)
        for place, profile in enumerate(profiles)
    ]
    keys = {f"key{number}": value for number, value in enumerate(values or ["0"], 1)}
    in_rows = [double(rows.count * weights.rate(weight)) for weight in weights.by_class]
    return rows.engine.sql(
        "measures/standalone",
        table=relation,
        values=",\n        ".join(f"{value} as {key}" for key, value in keys.items()),
        keys=comma_list(keys),
        label=rows.label,
        has_label=rows.has_label,
        weight="1" if len(set(weights.by_class)) == 1 else by_label(in_rows),
    )


def _binned(value: str, cuts: Sequence[float]) -> str:
    return f"case when {value} is not null then {bisect_case(value, [*map(double, cuts)])} end"
