"""Settles a block's neighbours by exact distance, and sums what they add to each column."""

from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.templates import comma_list, double, union_all
from sqlfs.measures.merit.distance import gap_in
from sqlfs.measures.merit.near import Store, find_near_pairs, reach_among
from sqlfs.measures.merit.points import TEAMS, Points
from sqlfs.measures.merit.scaling import Field, Scaled
from sqlfs.preparation.labelled import chunks

Sums = NDArray[np.float64]


class BlockSums(NamedTuple):
    merit: Sums
    """By column."""
    distances: Sums
    """Distances to the neighbours by labelling, role, team and column, and as a last column the
    number of pairs. In each role, seeker or neighbour, the teams add up to the whole."""


_LEAST_DISTANCE = 1e-100
_TIE = 1e-9
_BITS = 34
_SUMS_PER_STATEMENT = 125


def sum_block(points: Points, ids: range) -> BlockSums:
    engine = points.engine
    with ExitStack() as work_tables:

        def store(query: str) -> str:
            name = engine.materialize(query)
            work_tables.callback(engine.release, name)
            return name

        block, near = find_near_pairs(points, ids, store)
        neighbours = engine.sql(
            "merit/neighbours",
            candidates=store(_candidates(points, block, near, store)),
            points=points.table,
            gaps=points.exact.gaps,
            distance=points.exact.total,
            least=double(_LEAST_DISTANCE),
            tie=double(_TIE),
        )
        stored = store(neighbours)
        distances = np.zeros(()) if points.is_raw else _sum_distances(points, stored)
        return BlockSums(_sum_merit(points, stored), distances)


def _candidates(points: Points, block: str, near: str, store: Store) -> str:
    sql = points.engine.sql
    turned = union_all([sql("merit/turned", near=near, labelling=n) for n in points.labellings])
    reach = store(reach_among(points, turned, block))
    return sql("merit/candidates", turned=turned, reach=reach, block=block, k=points.k)


def _term(field: Field) -> str:
    gap = gap_in(field)
    if isinstance(field, Scaled):
        return f"cast(floor(units * case when {gap} < 1 then {gap} else 1 end) as bigint)"
    return f"whole_units * cast({gap} as bigint)"


def _sum_merit(points: Points, neighbours: str) -> Sums:
    return _sum_terms(
        points,
        [_term(field) for field in points.fields],
        (1, 1, 1),
        neighbours=neighbours,
        counted="labelling = 0",
        pull="pairs / (distance * distance)",
        most="least(distance, 1)",
        teams="0 as team, 0 as role",
        groups="",
    ).ravel()


def _sum_distances(points: Points, neighbours: str) -> Sums:
    role = "cast(seeker_team is null as integer)"
    return _sum_terms(
        points,
        [*map(_term, points.fields), "whole_units"],
        (len(points.labellings), 2, TEAMS),
        neighbours=neighbours,
        counted="true",
        pull="pairs",
        most=1,
        teams=f"coalesce(seeker_team, other_team) as team, {role} as role",
        groups=", grouping sets ((seeker_team), (other_team))",
    )


def _sum_terms(
    points: Points, all_terms: list[str], shape: tuple[int, int, int], **placeholders: object
) -> Sums:
    parts = []
    for terms in chunks(all_terms, _SUMS_PER_STATEMENT):
        statement = points.engine.sql(
            "merit/sums",
            points=points.table,
            bits=_BITS,
            terms=comma_list(f"{term} as t{n}" for n, term in enumerate(terms)),
            sums=comma_list(f"cast(sum(t{n}) as bigint) as s{n}" for n in range(len(terms))),
            **placeholders,
        )
        found = points.engine.arrays(statement)
        units = np.column_stack([found[f"s{n}"] for n in range(len(terms))])
        part = np.zeros((*shape, len(terms)))
        sums = np.ldexp(units, found["magnitude"][:, None] - _BITS)
        np.add.at(part, (found["labelling"], found["role"], found["team"]), sums)
        parts.append(part)
    return np.concatenate(parts, axis=-1)
