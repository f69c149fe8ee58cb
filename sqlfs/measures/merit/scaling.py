"""Columns in a form in which the distance between two rows is plain arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlfs.engines.templates import balanced, comma_list, double
from sqlfs.preparation.coding import Coding, code_columns
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import NOMINAL, Profile

FARTHEST = 6
"""No scaled number lies further from zero."""

_MISSING = 4
_WORD_BITS = 62
_MOST_FLAGS = 31


@dataclass(frozen=True)
class Scaled:
    """A number in units of half its range. Missing and each infinity lie apart from all else."""

    name: str


@dataclass(frozen=True)
class Coded:
    """A nominal column with many values, as a code for each."""

    name: str


@dataclass(frozen=True)
class Flags:
    """A column whose values are all equally far apart, as one bit for each in a shared word."""

    name: str
    mask: int


Field = Scaled | Coded | Flags


@dataclass(frozen=True)
class ScaledRows:
    query: str
    """Selects `names` and `label`; nothing is NULL."""
    fields: tuple[Field, ...]
    """One for each profile."""

    def names(self, kind: type[Field] | None = None) -> list[str]:
        chosen = (field for field in self.fields if kind is None or isinstance(field, kind))
        return list(dict.fromkeys(field.name for field in chosen))


def scale_rows(rows: LabelledRows, profiles: Sequence[Profile]) -> ScaledRows:
    discrete = [profile for profile in profiles if _is_equidistant(profile)]
    codings = code_columns(rows, discrete, {})
    values = {f"v{place}": coding.value for place, coding in enumerate(codings)}
    discrete_fields, outputs = _pack(codings)
    fields = dict(zip(discrete, discrete_fields, strict=True))
    for place, profile in enumerate(profiles):
        if profile not in fields:
            values[f"u{place}"], outputs[f"x{place}"] = _scale(rows, profile, f"u{place}")
            fields[profile] = Scaled(f"x{place}")
    query = rows.engine.sql(
        "merit/scale",
        fields=comma_list(f"{output} as {name}" for name, output in outputs.items()),
        rows=rows.select(values),
        joins="\n".join(coding.join for coding in codings if coding.join),
    )
    return ScaledRows(query, tuple(fields[profile] for profile in profiles))


def _is_equidistant(profile: Profile) -> bool:
    """Whether any two different values are at distance 1."""
    if profile.kind == NOMINAL or profile.distinct <= 2:
        return True
    return profile.is_integer and profile.high - profile.low <= 2


def _pack(codings: Sequence[Coding]) -> tuple[list[Field], dict[str, str]]:
    fields: list[Field] = []
    outputs: dict[str, str] = {}
    words: list[list[str]] = []
    used = _WORD_BITS
    for place, coding in enumerate(codings):
        if coding.size > _MOST_FLAGS:
            outputs[f"c{place}"] = f"cast({coding.code} as integer)"
            fields.append(Coded(f"c{place}"))
            continue
        size = max(coding.size, 1)
        if used + size > _WORD_BITS:
            words.append([])
            used = 0
        words[-1].append(f"(cast({1 << used} as bigint) << cast({coding.code} as integer))")
        fields.append(Flags(f"w{len(words) - 1}", ((1 << size) - 1) << used))
        used += size
    return fields, outputs | {f"w{n}": balanced(bits, "|") for n, bits in enumerate(words)}


def _scale(rows: LabelledRows, profile: Profile, name: str) -> tuple[str, str]:
    """SQL for the column's value, and for its scaled form given that value under `name`."""
    # Measuring from the point of the range nearest to zero keeps the most digits.
    origin = min(max(profile.low, 0), profile.high)
    if profile.is_integer:
        value, offset = profile.value(rows), f"cast({name} - ({origin}) as double)"
    else:
        value, offset = profile.as_double(rows), f"({name} - {double(origin)})"
    width, infinity = profile.high - profile.low, double(float("inf"))
    if width == float("inf"):
        scaled = f"{offset} / {double(profile.high / 2 - profile.low / 2)}"
    else:
        scaled = f"{offset} / {double(width or 1)} * 2"
    if not profile.is_integer:
        scaled = (
            f"case when {name} = {infinity} then {FARTHEST} "
            f"when {name} = -{infinity} then -{FARTHEST} else {scaled} end"
        )
    return value, f"coalesce({scaled}, {_MISSING})"
