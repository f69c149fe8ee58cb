"""Settles a block's neighbours by exact distance, and sums what they add to each column."""

from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.templates import comma_list, double, union_all
from sqlfs.measures.merit.distance import gap_in
from sqlfs.measures.merit.near import Store, find_near_pairs, reach_among
from sqlfs.measures.merit.points import TEAMS, Points
from sqlfs.preparation.labelled import chunks
from sqlfs.preparation.scaled import Field, Scaled

Sums = NDArray[np.float64]
"""Merit by labelling, role, team and column. In each role, seeker or neighbour, the teams' sums
add up to the merit."""

_LEAST_DISTANCE = 1e-100
_TIE = 1e-9
_BITS = 34
_SUMS_PER_STATEMENT = 125


def sum_block(points: Points, ids: range) -> Sums:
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
        return _sum_neighbours(points, store(neighbours))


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


def _sum_neighbours(points: Points, neighbours: str) -> Sums:
    if points.is_raw:
        teams, groups, shape = "0 as team, 0 as role", "", (1, 1, 1)
    else:
        role = "cast(seeker_team is null as integer)"
        teams = f"coalesce(seeker_team, other_team) as team, {role} as role"
        groups, shape = (
            ", grouping sets ((seeker_team), (other_team))",
            (len(points.labellings), 2, TEAMS),
        )
    parts = []
    for fields in chunks(points.fields, _SUMS_PER_STATEMENT):
        statement = points.engine.sql(
            "merit/sums",
            neighbours=neighbours,
            points=points.table,
            bits=_BITS,
            teams=teams,
            terms=comma_list(f"{_term(field)} as t{n}" for n, field in enumerate(fields)),
            sums=comma_list(f"cast(sum(t{n}) as bigint) as s{n}" for n in range(len(fields))),
            groups=groups,
        )
        found = points.engine.arrays(statement)
        units = np.column_stack([found[f"s{n}"] for n in range(len(fields))])
        part = np.zeros((*shape, len(fields)))
        merits = np.ldexp(units, found["magnitude"][:, None] - _BITS)
        np.add.at(part, (found["labelling"], found["role"], found["team"]), merits)
        parts.append(part)
    return np.concatenate(parts, axis=-1)
