"""Hong's distance between two points, `a` and `b`: a clipped Manhattan and Hamming distance."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlfs.engines.templates import aliased, balanced, double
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


def approximate_inputs(dimensions: Sequence[Dimension]) -> dict[str, str]:
    """The columns as the approximate distance reads them: each number moved into its window.

    Then no difference needs clipping, which halves the work. A distance is shortened by at most
    the `slack` of its two points.
    """
    inputs, moves = {name: name for name in column_names(dimensions)}, ["0"]
    for each in (each for each in dimensions if isinstance(each, Scaled)):
        value = each.name
        if each.window is not None:
            value = f"least(greatest({value}, {double(each.window)}), {double(each.window + 1)})"
            moves.append(clipped(f"abs({each.name} - {value})"))
        inputs[each.name] = f"cast({value} as float)"
    return inputs | {"slack": f"cast(2 * {balanced(moves, '+')} as float)"}


def approximate_distance(dimensions: Sequence[Dimension]) -> Distance:
    """Twice the distance, in single precision: many times faster, and nearly right."""
    numbers = [each for each in dimensions if isinstance(each, Scaled)]
    # 2 min(x, 1) = x - |x - 1| + 1, and abs is far faster than least or case.
    terms = [
        f"(d{x.name} - abs(d{x.name} - cast(1 as float)))" for x in numbers if x.window is None
    ]
    terms.append(f"cast(2 * hamming + {len(terms)} as float)")
    if unclipped := [f"d{x.name}" for x in numbers if x.window is not None]:
        terms.append(f"cast(2 as float) * {balanced(unclipped, '+')}")
    return Distance(_differences(dimensions), balanced(terms, "+"))


def approximation_error(dimensions: Sequence[Dimension]) -> str:
    """A bound. In units of 2^-24, a term and its slack are off by 24, and by 2 a level of a sum."""
    units = len(dimensions) * (28 + 4 * len(dimensions).bit_length())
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
