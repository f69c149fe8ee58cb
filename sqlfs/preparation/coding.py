"""SQL that turns a column's values into small non-null codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlfs.engines.templates import bisect_case, double
from sqlfs.errors import DataError
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import Profile, group_by_type

MAX_DICTIONARIES = 500
MAX_VALUES = 2**31 - 1

_MAX_SPELT_VALUES = 256
_LONGEST_SPELT_VALUE = 200
_WIDEST_OFFSET = 2**16


@dataclass(frozen=True)
class Coding:
    value: str
    """SQL over the table's own columns. It is selected as `v<index>`."""
    code: str
    """SQL over `v<index>` and the join, from 0 to size - 1. Missing, if any, has the last code."""
    size: int
    levels: int
    """How many of the codes may occur."""
    join: str = ""


def code_columns(
    rows: LabelledRows, profiles: Sequence[Profile], cuts: Mapping[int, Sequence[float]]
) -> list[Coding]:
    """Codes the columns with cuts by their bin, and the others by their value."""
    codings = {}
    for index, profile in enumerate(profiles):
        if index in cuts:
            code = bisect_case(f"v{index}", [double(cut) for cut in cuts[index]])
            bins = len(cuts[index]) + 1
            codings[index] = Coding(profile.as_double(rows), code, bins, bins)
        elif profile.is_integer and profile.high - profile.low < _WIDEST_OFFSET:
            codings[index] = _by_offset(rows, profile, index)
    codings |= _by_spelling(rows, profiles, [p for p in range(len(profiles)) if p not in codings])

    many_valued = [index for index in range(len(profiles)) if index not in codings]
    if len(many_valued) > MAX_DICTIONARIES:
        raise DataError(
            f"{len(many_valued):,} columns without bins have over {_MAX_SPELT_VALUES} values "
            f"each, and the limit is {MAX_DICTIONARIES} such columns. Let numbers be binned "
            "(--discretize auto), or leave columns out with --exclude or --query."
        )
    codings |= {index: _by_dictionary(rows, profiles[index], index) for index in many_valued}
    return [_with_missing(codings[index], each, index) for index, each in enumerate(profiles)]


def _by_offset(rows: LabelledRows, profile: Profile, index: int) -> Coding:
    # Narrow integer types overflow in a subtraction; wide ones may not fit a BIGINT before it.
    fits = max(-profile.low, profile.high) < 2**63
    value = f"cast(v{index} as bigint)" if fits else f"v{index}"
    code = f"({value} - ({profile.low}))" if profile.low else value
    return Coding(profile.value(rows), code, int(profile.high - profile.low) + 1, profile.distinct)


def _by_spelling(
    rows: LabelledRows, profiles: Sequence[Profile], indices: Sequence[int]
) -> dict[int, Coding]:
    few = [index for index in indices if profiles[index].distinct <= _MAX_SPELT_VALUES]
    values: dict[int, list[str | float]] = {index: [] for index in few}
    for group in group_by_type(profiles, few):
        stacked = {index: profiles[index].value(rows) for index in group}
        for index, value in rows.fetch_stacked(
            "preparation/short_values", stacked, longest=_LONGEST_SPELT_VALUE
        ):
            values[index].append(value)
    codings = {}
    for index, spelt in values.items():
        if None not in spelt:
            code = rows.engine.recode(f"v{index}", {v: at for at, v in enumerate(sorted(spelt))})
            codings[index] = Coding(profiles[index].value(rows), code, len(spelt), len(spelt))
    return codings


def _by_dictionary(rows: LabelledRows, profile: Profile, index: int) -> Coding:
    engine, value = rows.engine, profile.value(rows)
    dictionary = engine.materialize(
        engine.sql("preparation/dictionary", rows=rows.select({"value": value}))
    )
    size = engine.count(dictionary)
    if size > MAX_VALUES:
        raise DataError(
            f"{profile.name!r} has more than {MAX_VALUES:,} different values, the limit. "
            "Leave it out with --exclude."
        )
    join = f"left join {dictionary} as d{index} on d{index}.value = v{index}"
    return Coding(value, f"d{index}.code", size, size, join)


def _with_missing(coding: Coding, profile: Profile, index: int) -> Coding:
    if not profile.missing:
        return coding
    code = f"case when v{index} is null then {coding.size} else {coding.code} end"
    return Coding(coding.value, code, coding.size + 1, coding.levels + 1, coding.join)
