"""SQL that turns a column's values into small non-null codes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlfs.engines.templates import bisect_case, double
from sqlfs.errors import DataError
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import Profile, group_by_type

MOST_DICTIONARIES = 500
MOST_VALUES = 2**31 - 1

_MOST_SPELT_VALUES = 256
_LONGEST_SPELT_VALUE = 200
_WIDEST_OFFSET = 2**16


@dataclass(frozen=True)
class Coding:
    value: str
    """SQL over the table's own columns. It is selected as `v<place>`."""
    code: str
    """SQL over `v<place>` and the join, from 0 to size - 1. Missing, if any, has the last code."""
    size: int
    levels: int
    """How many of the codes may occur."""
    join: str = ""


def code_columns(
    rows: LabelledRows, profiles: Sequence[Profile], cuts: Mapping[int, Sequence[float]]
) -> list[Coding]:
    """Codes the columns with cuts by their bin, and the others by their value."""
    codings = {}
    for place, profile in enumerate(profiles):
        if place in cuts:
            code = bisect_case(f"v{place}", [double(cut) for cut in cuts[place]])
            bins = len(cuts[place]) + 1
            codings[place] = Coding(profile.as_double(rows), code, bins, bins)
        elif profile.is_integer and profile.high - profile.low < _WIDEST_OFFSET:
            codings[place] = _by_offset(rows, profile, place)
    codings |= _by_spelling(rows, profiles, [p for p in range(len(profiles)) if p not in codings])

    many_valued = [place for place in range(len(profiles)) if place not in codings]
    if len(many_valued) > MOST_DICTIONARIES:
        raise DataError(
            f"{len(many_valued):,} columns without bins have over {_MOST_SPELT_VALUES} values "
            f"each, and the limit is {MOST_DICTIONARIES} such columns. Let numbers be binned "
            "(--discretize auto), or leave columns out with --exclude or --query."
        )
    codings |= {place: _by_dictionary(rows, profiles[place], place) for place in many_valued}
    return [_with_missing(codings[place], each, place) for place, each in enumerate(profiles)]


def _by_offset(rows: LabelledRows, profile: Profile, place: int) -> Coding:
    # Narrow integer types overflow in a subtraction; wide ones may not fit a BIGINT before it.
    fits = max(-profile.low, profile.high) < 2**63
    value = f"cast(v{place} as bigint)" if fits else f"v{place}"
    code = f"({value} - ({profile.low}))" if profile.low else value
    return Coding(profile.value(rows), code, int(profile.high - profile.low) + 1, profile.distinct)


def _by_spelling(
    rows: LabelledRows, profiles: Sequence[Profile], places: Sequence[int]
) -> dict[int, Coding]:
    few = [place for place in places if profiles[place].distinct <= _MOST_SPELT_VALUES]
    values: dict[int, list[str | float]] = {place: [] for place in few}
    for group in group_by_type(profiles, few):
        stacked = {place: profiles[place].value(rows) for place in group}
        for place, value in rows.fetch_stacked(
            "preparation/short_values", stacked, longest=_LONGEST_SPELT_VALUE
        ):
            values[place].append(value)
    codings = {}
    for place, spelt in values.items():
        if None not in spelt:
            bounds = [rows.engine.constant(value) for value in sorted(spelt)[:-1]]
            code = bisect_case(f"v{place}", bounds)
            codings[place] = Coding(profiles[place].value(rows), code, len(spelt), len(spelt))
    return codings


def _by_dictionary(rows: LabelledRows, profile: Profile, place: int) -> Coding:
    engine, value = rows.engine, profile.value(rows)
    dictionary = engine.materialize(
        engine.sql("preparation/dictionary", rows=rows.select({"value": value}))
    )
    [(size,)] = engine.rows(f"select count(*) from {dictionary}")
    if size > MOST_VALUES:
        raise DataError(
            f"{profile.name!r} has more than {MOST_VALUES:,} different values, the limit. "
            "Leave it out with --exclude."
        )
    join = f"left join {dictionary} as d{place} on d{place}.value = v{place}"
    return Coding(value, f"d{place}.code", size, size, join)


def _with_missing(coding: Coding, profile: Profile, place: int) -> Coding:
    if not profile.missing:
        return coding
    code = f"case when v{place} is null then {coding.size} else {coding.code} end"
    return Coding(coding.value, code, coding.size + 1, coding.levels + 1, coding.join)
