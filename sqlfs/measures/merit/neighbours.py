"""The refine step of the neighbour search, and fixed-point sums over the neighbours."""

import numpy as np

from sqlfs.arrays import Floats
from sqlfs.engines.templates import aliased, double
from sqlfs.measures.merit.distance import clipped, difference, differences, exact_distance
from sqlfs.measures.merit.points import BATCHES, Points
from sqlfs.measures.merit.pruning import Block
from sqlfs.measures.merit.scaling import Dimension, Scaled
from sqlfs.preparation.labelled import chunks

_MIN_DISTANCE = 1e-100
_TIE = 1e-9
_BITS = 34
_SUMS_PER_STATEMENT = 125


def find_neighbours(points: Points, ids: range) -> str:
    """A work table with the neighbours of the points that have these ids."""
    statement = points.engine.sql(
        "merit/neighbours",
        candidates=Block(points, ids).find_candidates(),
        points=points.table,
        min_distance=double(_MIN_DISTANCE),
        tie=double(_TIE),
        differences=differences(points.dimensions),
        distance=exact_distance(points.dimensions),
    )
    return points.engine.materialize(statement)


def sum_merit(points: Points, neighbours: str) -> Floats:
    """Each column's merit from these neighbours."""
    terms = [*map(_term, points.dimensions)]
    factor = "pairs / (distance * distance)"
    sums = _sum_terms(points, neighbours, "permutation = 0", terms, factor, "least(distance, 1)")
    return np.asarray(sums[0, 0].sum(axis=0))


def sum_distances(points: Points, neighbours: str) -> Floats:
    """The distances to the neighbours, with the number of pairs as a last column."""
    terms = [*map(_term, points.dimensions), "whole_units"]
    return _sum_terms(points, neighbours, "true", terms, "pairs", "1")


def _term(dimension: Dimension) -> str:
    if isinstance(dimension, Scaled):
        return f"cast(floor(units * {clipped(difference(dimension))}) as bigint)"
    return f"whole_units * cast({difference(dimension)} as bigint)"


def _sum_terms(
    points: Points, neighbours: str, condition: str, terms: list[str], factor: str, largest: str
) -> Floats:
    """Sums by permutation, role, batch and term.

    A pair counts twice: in role 0 in its query point's batch, and in role 1 in its neighbour's.
    """
    parts = []
    for chunk in chunks(terms, _SUMS_PER_STATEMENT):
        sums = {f"s{n}": f"cast(sum(t{n}) as bigint)" for n in range(len(chunk))}
        statement = points.engine.sql(
            "merit/sums",
            neighbours=neighbours,
            condition=condition,
            factor=factor,
            max_distance=largest,
            points=points.table,
            bits=_BITS,
            terms=aliased({f"t{n}": term for n, term in enumerate(chunk)}),
            sums=aliased(sums),
        )
        found = points.engine.arrays(statement)
        units = np.column_stack([found[name] for name in sums])
        part = np.zeros((len(points.permutations), 2, BATCHES, len(chunk)))
        index = found["permutation"], found["role"], found["batch"]
        np.add.at(part, index, np.ldexp(units, found["exponent"][:, None] - _BITS))
        parts.append(part)
    return np.concatenate(parts, axis=-1)
