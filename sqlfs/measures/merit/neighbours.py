"""Settles a block's neighbours by exact distance, and sums what they add to each column."""

from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.templates import comma_list, double, union_all
from sqlfs.measures.merit.distance import in_column
from sqlfs.measures.merit.near import UNBOUNDED, find_near_pairs, reach_among
from sqlfs.measures.merit.points import TEAMS, Points
from sqlfs.preparation.labelled import chunks

Sums = NDArray[np.float64]
"""Merit by labelling, role, team and column. In each role, seeker or neighbour, the teams' sums
add up to the merit."""

_LEAST_DISTANCE = 1e-100
_TIE = 1e-9
_BITS = 34
_SUMS_PER_STATEMENT = 250


def sum_block(points: Points, ids: range) -> Sums:
    engine = points.engine
    with ExitStack() as work_tables:

        def store(query: str) -> str:
            name = engine.materialize(query)
            work_tables.callback(engine.release, name)
            return name

        block, near = find_near_pairs(points, ids, store)
        candidates = [_candidates(points, block, near, n) for n in points.labellings]
        neighbours = engine.sql(
            "merit/neighbours",
            candidates=store(union_all(candidates)),
            points=points.table,
            distance=points.distance.exact,
            least=double(_LEAST_DISTANCE),
            tie=double(_TIE),
        )
        return _sum_neighbours(points, store(neighbours))


def _candidates(points: Points, block: str, near: str, labelling: int) -> str:
    turned = points.engine.sql("merit/turned", near=near, labelling=labelling)
    return points.engine.sql(
        "merit/candidates",
        turned=turned,
        reach=reach_among(points, turned, block, labelling),
        unbounded=UNBOUNDED,
        block=block,
        labelling=labelling,
    )


def _sum_neighbours(points: Points, neighbours: str) -> Sums:
    if points.is_raw:
        teams, groups, shape = "0 as team, 0 as role", "", (1, 1, 1)
    else:
        teams = "coalesce(a.team, b.team) as team, cast(a.team is null as integer) as role"
        groups, shape = ", grouping sets ((a.team), (b.team))", (len(points.labellings), 2, TEAMS)
    parts = []
    for fields in chunks(points.fields, _SUMS_PER_STATEMENT):
        statement = points.engine.sql(
            "merit/sums",
            neighbours=neighbours,
            points=points.table,
            bits=_BITS,
            teams=teams,
            sums=comma_list(
                f"cast(sum(cast(floor(units * {in_column(field)}) as bigint)) as double) as s{n}"
                for n, field in enumerate(fields)
            ),
            groups=groups,
        )
        found = points.engine.arrays(statement)
        units = np.column_stack([found[f"s{n}"] for n in range(len(fields))])
        part = np.zeros((*shape, len(fields)))
        merits = np.ldexp(units, found["magnitude"][:, None] - _BITS)
        np.add.at(part, (found["labelling"], found["role"], found["team"]), merits)
        parts.append(part)
    return np.concatenate(parts, axis=-1)
