"""Hong's distance between two points, `a` and `b`: a clipped Manhattan and Hamming distance."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlfs.engines.templates import aliased, balanced
from sqlfs.measures.merit.scaling import Coded, Dimension, OneHot, Scaled, column_names


class Distance(NamedTuple):
    """SQL in two steps: an engine takes quadratic time to find the repeats in one expression."""

    differences: str
    """Aliased expressions over `a` and `b`."""
    distance: str
    """From the differences."""


def difference(dimension: Dimension) -> str:
    """Of a number, the absolute difference; of any other column, whether the values differ."""
    a, b = f"a.{dimension.name}", f"b.{dimension.name}"
    if isinstance(dimension, Scaled):
        return f"abs({a} - {b})"
    if isinstance(dimension, OneHot):
        return f"({a} & {b} & {dimension.mask}) = 0"
    return f"{a} <> {b}"


def clipped(number: str) -> str:
    return f"case when {number} < 1 then {number} else 1 end"


def exact_distance(dimensions: Sequence[Dimension]) -> Distance:
    terms = [clipped(f"d{name}") for name in column_names(dimensions, Scaled)]
    return Distance(_differences(dimensions), balanced([*terms, "cast(hamming as double)"], "+"))


def approximate_inputs(dimensions: Sequence[Dimension]) -> list[str]:
    """The columns as the approximate distance reads them."""
    floats = {name: f"cast({name} as float) as {name}" for name in column_names(dimensions, Scaled)}
    return [floats.get(name, name) for name in column_names(dimensions)]


def approximate_distance(dimensions: Sequence[Dimension]) -> Distance:
    """Twice the distance, in single precision: many times faster, and nearly right."""
    numbers = column_names(dimensions, Scaled)
    # 2 min(x, 1) = x - |x - 1| + 1, and abs is far faster than least or case.
    terms = [f"(d{name} - abs(d{name} - cast(1 as float)))" for name in numbers]
    rest = f"cast(2 * hamming + {len(numbers)} as float)"
    return Distance(_differences(dimensions), balanced([*terms, rest], "+"))


def approximation_error(dimensions: Sequence[Dimension]) -> str:
    """A bound. In units of 2^-24, a term is off by at most 6, and by 2 at each level of a sum."""
    units = len(dimensions) * (10 + 2 * len(dimensions).bit_length())
    return f"cast('{units * 2**-24}' as float)"


def _differences(dimensions: Sequence[Dimension]) -> str:
    """Those of the numbers, and as `hamming` how many of the other columns differ."""
    terms = [str(sum(isinstance(each, OneHot) for each in dimensions))]
    terms += [f"cast({difference(c)} as integer)" for c in dimensions if isinstance(c, Coded)]
    hamming = balanced(terms, "+")
    if words := column_names(dimensions, OneHot):
        agreeing = [f"cast(bit_count(a.{word} & b.{word}) as integer)" for word in words]
        hamming += f" - {balanced(agreeing, '+')}"
    numbers = {f"d{x.name}": difference(x) for x in dimensions if isinstance(x, Scaled)}
    return aliased(numbers | {"hamming": hamming})
