"""Hong's distance between two points, `a` and `b`: a clipped Manhattan and Hamming distance.

Its SQL has two steps, the differences and then their sum, because an engine takes quadratic time
to find the repeats in one long expression.
"""

from collections.abc import Sequence

from sqlfs.engines.templates import aliased, balanced, double
from sqlfs.measures.merit.scaling import Coded, Dimension, OneHot, Scaled, column_names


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


def exact_distance(dimensions: Sequence[Dimension]) -> str:
    terms = [clipped(f"d{name}") for name in column_names(dimensions, Scaled)]
    return balanced([*terms, "cast(hamming as double)"], "+")


def approximate_inputs(dimensions: Sequence[Dimension]) -> dict[str, str]:
    """The columns for the approximate distance, with each number clamped to its window, if any.

    Clamped numbers differ by at most 1, so they need no clipping, which halves the work. Clamping
    shortens a distance by at most the sum of the two points' `slack`.
    """
    inputs, moves = {name: name for name in column_names(dimensions)}, ["0"]
    for each in (each for each in dimensions if isinstance(each, Scaled)):
        value = each.name
        if each.window is not None:
            value = f"least(greatest({value}, {double(each.window)}), {double(each.window + 1)})"
            moves.append(clipped(f"abs({each.name} - {value})"))
        inputs[each.name] = f"cast({value} as float)"
    return inputs | {"slack": f"cast(2 * {balanced(moves, '+')} as float)"}


def approximate_distance(dimensions: Sequence[Dimension]) -> str:
    """Twice the distance, in single precision: many times faster, and nearly right."""
    numbers = [each for each in dimensions if isinstance(each, Scaled)]
    # 2 min(x, 1) = x - |x - 1| + 1, and abs is far faster than least or case.
    terms = [
        f"(d{x.name} - abs(d{x.name} - cast(1 as float)))" for x in numbers if x.window is None
    ]
    terms.append(f"cast(2 * hamming + {len(terms)} as float)")
    if unclipped := [f"d{x.name}" for x in numbers if x.window is not None]:
        terms.append(f"cast(2 as float) * {balanced(unclipped, '+')}")
    return balanced(terms, "+")


def approximation_error(dimensions: Sequence[Dimension]) -> str:
    """A bound on the rounding error of the approximate distance."""
    # In units of 2^-24: 24 for each term with its slack, and 2 for each level of a balanced sum.
    units = len(dimensions) * (28 + 4 * len(dimensions).bit_length())
    return f"cast('{units * 2**-24}' as float)"


def differences(dimensions: Sequence[Dimension]) -> str:
    """A select list: each number's difference, and as `hamming` how many other columns differ."""
    terms = [str(sum(isinstance(each, OneHot) for each in dimensions))]
    terms += [f"cast({difference(c)} as integer)" for c in dimensions if isinstance(c, Coded)]
    hamming = balanced(terms, "+")
    if words := column_names(dimensions, OneHot):
        agreeing = [f"cast(bit_count(a.{word} & b.{word}) as integer)" for word in words]
        hamming += f" - {balanced(agreeing, '+')}"
    numbers = {f"d{x.name}": difference(x) for x in dimensions if isinstance(x, Scaled)}
    return aliased(numbers | {"hamming": hamming})
