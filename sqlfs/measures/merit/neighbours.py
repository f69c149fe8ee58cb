"""Settles a block's neighbours by exact distance, and sums what they add to each column."""

from contextlib import ExitStack

import numpy as np
from numpy.typing import NDArray

from sqlfs.engines.templates import comma_list, double
from sqlfs.measures.merit.distance import in_column
from sqlfs.measures.merit.near import near_pairs, reach_among, select_block
from sqlfs.measures.merit.points import REAL, TEAMS, Labelling, Points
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
        block, strips = select_block(points, ids)
        work_tables.callback(engine.release, block)
        near = engine.materialize(near_pairs(points, ids, block, strips))
        work_tables.callback(engine.release, near)
        sums = []
        for labelling in points.labellings:
            neighbours = engine.materialize(_neighbours(points, block, near, labelling))
            work_tables.callback(engine.release, neighbours)
            sums.append(_sum_neighbours(points, neighbours))
        return np.stack(sums)


def _neighbours(points: Points, block: str, near: str, labelling: Labelling) -> str:
    candidates = points.engine.sql(
        "merit/candidates", near=near, block=block, label=labelling.label, k=labelling.k
    )
    return points.engine.sql(
        "merit/neighbours",
        candidates=candidates,
        reach=reach_among(points, candidates),
        points=points.table,
        distance=points.distance.exact,
        least=double(_LEAST_DISTANCE),
        tie=double(_TIE),
    )


def _sum_neighbours(points: Points, neighbours: str) -> Sums:
    if points.labellings == (REAL,):
        teams, groups, shape = "0 as team, 0 as role", "magnitude", (1, 1)
    else:
        teams = "coalesce(a.team, b.team) as team, cast(a.team is null as integer) as role"
        groups, shape = "grouping sets ((magnitude, a.team), (magnitude, b.team))", (2, TEAMS)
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
        np.add.at(part, (found["role"], found["team"]), merits)
        parts.append(part)
    return np.concatenate(parts, axis=-1)
