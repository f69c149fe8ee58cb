"""SQL for the distance between two points, `a` and `b`."""

from dataclasses import dataclass

from sqlfs.engines.templates import balanced
from sqlfs.preparation.scaled import FARTHEST, Coded, Field, Flags, Scaled, ScaledRows


@dataclass(frozen=True)
class Distance:
    """The exact distance, and a rough one in 32-bit integers that is many times faster."""

    exact: str
    rough: str
    error: int
    """The most by which `rough` differs from a fixed multiple of `exact`."""
    rounded: dict[str, str]
    """The columns that `rough` needs besides the fields, and their SQL."""
    rough_inputs: tuple[str, ...]


def in_column(field: Field) -> str:
    a, b = f"a.{field.name}", f"b.{field.name}"
    if isinstance(field, Scaled):
        return f"case when abs({a} - {b}) < 1 then abs({a} - {b}) else 1 end"
    if isinstance(field, Flags):
        return f"cast(({a} & {b} & {field.mask}) = 0 as integer)"
    return f"cast({a} <> {b} as integer)"


def over_all_columns(rows: ScaledRows) -> Distance:
    numbers, codes, words = rows.names(Scaled), rows.names(Coded), rows.names(Flags)
    differing = [in_column(Coded(name)) for name in codes]
    if words:
        agreeing = [f"cast(bit_count(a.{word} & b.{word}) as integer)" for word in words]
        flagged = sum(isinstance(field, Flags) for field in rows.fields)
        differing.append(f"({flagged} - {balanced(agreeing, '+')})")
    exact = [in_column(Scaled(name)) for name in numbers]

    # So small that the engine can prove that no step overflows, and leaves out its checks.
    unit = 2**30 // (4 * FARTHEST * len(rows.fields))
    rounded = {f"r{name}": f"cast(floor({name} * {unit}) as integer)" for name in numbers}
    # 2 min(x, 1) = x - |x - 1| + 1, and abs is far faster than least.
    gaps = [f"abs(a.{name} - b.{name})" for name in rounded]
    rough = [f"({gap} - abs({gap} - {unit}))" for gap in gaps] + [str(unit * len(numbers))]
    if differing:
        exact.append(f"cast({balanced(differing, '+')} as double)")
        rough.append(f"{2 * unit} * {balanced(differing, '+')}")
    # Rounding moves a gap by under 1, which counts twice; the third is room for near ties.
    error = 3 * len(numbers)
    inputs = (*rounded, *codes, *words)
    return Distance(balanced(exact, "+"), balanced(rough, "+"), error, rounded, inputs)
