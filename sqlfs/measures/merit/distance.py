"""SQL for the distance between two points, `a` and `b`."""

from dataclasses import dataclass

from sqlfs.engines.templates import balanced, comma_list
from sqlfs.measures.merit.scaling import FARTHEST, Coded, Field, Flags, Scaled, ScaledRows


@dataclass(frozen=True)
class Distance:
    """SQL in two steps: an engine takes quadratic time to find the repeats in one expression."""

    gaps: str
    """Aliased expressions over `a` and `b`."""
    total: str
    """The distance, from the gaps."""


@dataclass(frozen=True)
class RoughDistance(Distance):
    """A multiple of the distance in 32-bit integers: many times faster, and nearly right."""

    error: int
    """The most by which it can be wrong."""
    rounded: dict[str, str]
    """The columns that it needs besides the fields, and their SQL."""
    inputs: tuple[str, ...]
    """All the columns that it reads."""


NO_ROUGH_DISTANCE = RoughDistance("0 as gap", "gap", 0, {}, ())
"""Rules out no pair."""


def gap_in(field: Field) -> str:
    a, b = f"a.{field.name}", f"b.{field.name}"
    if isinstance(field, Scaled):
        return f"abs({a} - {b})"
    if isinstance(field, Flags):
        return f"({a} & {b} & {field.mask}) = 0"
    return f"{a} <> {b}"


def exact_distance(rows: ScaledRows) -> Distance:
    gaps = {f"g{name}": gap_in(Scaled(name)) for name in rows.names(Scaled)}
    terms = [f"case when {gap} < 1 then {gap} else 1 end" for gap in gaps]
    return Distance(_aliased(gaps, rows), balanced([*terms, "cast(differing as double)"], "+"))


def rough_distance(rows: ScaledRows) -> RoughDistance:
    numbers = rows.names(Scaled)
    # So small that the engine can prove that no step overflows, and leaves out its checks.
    unit = 2**30 // (4 * FARTHEST * len(rows.fields))
    rounded = {f"r{name}": f"cast(floor({name} * {unit}) as integer)" for name in numbers}
    gaps = {f"g{name}": gap_in(Scaled(name)) for name in rounded}
    # 2 min(x, 1) = x - |x - 1| + 1, and abs is far faster than least or case.
    terms = [f"({gap} - abs({gap} - {unit}))" for gap in gaps]
    total = balanced([*terms, f"({2 * unit} * differing + {unit * len(numbers)})"], "+")
    # Rounding moves a gap by under 1, which counts twice; the third is room for near ties.
    error = 3 * len(numbers)
    inputs = (*rounded, *rows.names(Coded), *rows.names(Flags))
    return RoughDistance(_aliased(gaps, rows), total, error, rounded, inputs)


def _aliased(gaps: dict[str, str], rows: ScaledRows) -> str:
    """The gaps, and as `differing` how many of the coded and flagged columns differ."""
    terms = [str(sum(isinstance(field, Flags) for field in rows.fields))]
    terms += [f"cast({gap_in(Coded(name))} as integer)" for name in rows.names(Coded)]
    differing = balanced(terms, "+")
    if words := rows.names(Flags):
        agreeing = [f"cast(bit_count(a.{word} & b.{word}) as integer)" for word in words]
        differing += f" - {balanced(agreeing, '+')}"
    return comma_list(f"{gap} as {name}" for name, gap in {**gaps, "differing": differing}.items())
