"""Range scaling and one-hot packing, which make the distance between rows plain arithmetic."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlfs.engines.table import Column
from sqlfs.engines.templates import aliased, balanced, double
from sqlfs.preparation.coding import Coding, code_columns
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import NOMINAL, Profile

# Scaled numbers lie from -2 to 2. The codes for missing and infinite are over 1 from all else.
FINITE, _MISSING, INFINITE = 3, 4, 6
_WORD_BITS = 62
_MAX_ONE_HOT = 31
"""With more values, a column would have a word to itself, and codes compare faster."""


@dataclass(frozen=True)
class Scaled:
    """A number in units of half its range."""

    name: str
    window: float | None = None
    """The start of a span of length 1 that holds nearly all values, if one is known."""


@dataclass(frozen=True)
class Coded:
    """A nominal column with many values, as a code for each."""

    name: str


@dataclass(frozen=True)
class OneHot:
    """A column whose values are all equally far apart, as one bit for each in a shared word."""

    name: str
    mask: int


Dimension = Scaled | Coded | OneHot
"""How a column of the user's is held in the work table."""


def column_names(dimensions: Sequence[Dimension], kind: type = object) -> list[str]:
    return list(dict.fromkeys(each.name for each in dimensions if isinstance(each, kind)))


class Scaling(NamedTuple):
    dimensions: list[Dimension]
    """One for each profile."""
    select: Callable[[str], str]
    """A query for `label` and the columns, without NULLs, of the rows that meet a condition."""


def scale_rows(rows: LabelledRows, profiles: Sequence[Profile], group: Column | None) -> Scaling:
    """A group's value is passed on as `member_of`."""
    discrete = [profile for profile in profiles if _is_equidistant(profile)]
    codings = code_columns(rows, discrete, {})
    values = {f"v{index}": coding.value for index, coding in enumerate(codings)}
    packed, columns = _pack(codings)
    dimensions = dict(zip(discrete, packed, strict=True))
    for index, profile in enumerate(profiles):
        if profile not in dimensions:
            values[f"u{index}"], columns[f"x{index}"] = _scale(rows, profile, f"u{index}")
            dimensions[profile] = Scaled(f"x{index}")
    if group:
        values["member_of"], columns["member_of"] = rows.engine.as_text(group), "member_of"

    def select(condition: str) -> str:
        return rows.engine.sql(
            "merit/scaled_rows",
            columns=aliased(columns),
            rows=rows.select(values),
            joins="\n".join(coding.join for coding in codings if coding.join),
            condition=condition,
        )

    return Scaling([dimensions[profile] for profile in profiles], select)


def _is_equidistant(profile: Profile) -> bool:
    """Whether any two different values are at distance 1."""
    if profile.kind == NOMINAL or profile.distinct <= 2:
        return True
    return profile.is_integer and profile.high - profile.low <= 2


def _pack(codings: Sequence[Coding]) -> tuple[list[Dimension], dict[str, str]]:
    dimensions: list[Dimension] = []
    columns: dict[str, str] = {}
    words: list[list[str]] = []
    used = _WORD_BITS
    for index, coding in enumerate(codings):
        if coding.size > _MAX_ONE_HOT:
            columns[f"c{index}"] = f"cast({coding.code} as integer)"
            dimensions.append(Coded(f"c{index}"))
            continue
        size = max(coding.size, 1)
        if used + size > _WORD_BITS:
            words.append([])
            used = 0
        words[-1].append(f"(cast({1 << used} as bigint) << cast({coding.code} as integer))")
        dimensions.append(OneHot(f"w{len(words) - 1}", ((1 << size) - 1) << used))
        used += size
    return dimensions, columns | {f"w{n}": balanced(bits, "|") for n, bits in enumerate(words)}


def _scale(rows: LabelledRows, profile: Profile, name: str) -> tuple[str, str]:
    """SQL for the column's value, and for its scaled form given that value under `name`."""
    # Measuring from the point of the range nearest to zero keeps the most digits.
    origin = min(max(profile.low, 0), profile.high)
    if profile.is_integer:
        value, offset = profile.value(rows), f"cast({name} - ({origin}) as double)"
    else:
        value, offset = profile.as_double(rows), f"({name} - {double(origin)})"
    width = profile.high - profile.low
    if width == math.inf:
        scaled = f"{offset} / {double(profile.high / 2 - profile.low / 2)}"
    else:
        scaled = f"{offset} / {double(width or 1)} * 2"
    if not profile.is_integer:
        scaled = (
            f"case when {name} = {double(math.inf)} then {INFINITE} "
            f"when {name} = {double(-math.inf)} then -{INFINITE} else {scaled} end"
        )
    return value, f"coalesce({scaled}, {_MISSING})" if profile.missing else scaled
