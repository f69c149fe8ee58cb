"""Scans all the pairs of a block of seekers by rough distance, and keeps the few that are near.

A seeker first measures itself against a few points, the scouts. Its k-th nearest scout bounds the
distance to its neighbours: that is its *reach*, and the scan drops every pair beyond it.
"""

from dataclasses import dataclass

from sqlfs.engines.templates import comma_list, union_all
from sqlfs.measures.merit.points import REAL, Labelling, Points

_UNBOUNDED = 2**31 - 1
_MOST_STRIPS = 8
_PAIRS_PER_STRIP = 2_000_000


@dataclass(frozen=True)
class Strip:
    """Seekers that are measured together. Two strips of a block share one scan of their pairs."""

    number: int
    only_class: int | None
    """Set if pairs within this class can be left out."""


def select_block(points: Points, ids: range) -> tuple[str, list[Strip]]:
    """A work table of the seekers with these ids and their reaches, and the strips in it."""
    engine = points.engine
    seekers = _select(points, points.table, _among(ids), "weight", *_ks(points))
    strip, strips = _plan_strips(points, ids)
    labels = [labelling.label for labelling in points.labellings]
    statement = engine.sql(
        "merit/block",
        seekers=seekers,
        reaches=comma_list(f"coalesce(by_{x}.reach, {_UNBOUNDED}) as {x}_reach" for x in labels),
        joins="\n".join(
            f"left join ({_scout(points, seekers, each)}) as by_{x} on id = by_{x}.seeker"
            for x, each in zip(labels, points.labellings, strict=True)
        ),
        strip=strip,
    )
    return engine.materialize(statement), strips


def near_pairs(points: Points, ids: range, block: str, strips: list[Strip]) -> str:
    """A query for the pairs that lie within the reach of a seeker of the block."""
    reaches = [f"{labelling.label}_reach" for labelling in points.labellings]
    scans = []
    for strip in strips:
        seekers = _select(points, block, f"strip = {strip.number}", *reaches)
        unlike = "true" if strip.only_class is None else f"label <> {strip.only_class}"
        later = strips[strip.number :]
        if strip.only_class is None or any(s.only_class != strip.only_class for s in later):
            others = _select(
                points, block, f"strip >= {strip.number} and {unlike}", "strip", *reaches
            )
            scans.append(_scan(points, seekers, others, mirrored=f"b.strip > {strip.number}"))
        if len(ids) < points.count:
            others = _select(points, points.table, f"not ({_among(ids)}) and {unlike}")
            scans.append(_scan(points, seekers, others, mirrored=None))
    return union_all(scans)


def reach_among(points: Points, pairs: str) -> str:
    return points.engine.sql(
        "merit/reach", pairs=pairs, error=points.distance.error, most_k=points.most_k
    )


def _plan_strips(points: Points, ids: range) -> tuple[str, list[Strip]]:
    """Strips halve the work within a block and run in parallel, but each costs planning."""
    wanted = min(_MOST_STRIPS, len(ids) * points.count // _PAIRS_PER_STRIP)
    groups: list[int | None] = []
    if wanted and points.labellings == (REAL,):
        large = sum(points.class_counts) / _MOST_STRIPS
        groups = [label for label, size in enumerate(points.class_counts) if size > large]
    whens = "".join(f"when label = {label} then {n} " for n, label in enumerate(groups))
    group = f"case {whens}else {len(groups)} end" if groups else "0"
    if len(groups) < len(points.class_counts):
        groups.append(None)
    parts = max(1, wanted // len(groups))
    strips = [Strip(number, groups[number // parts]) for number in range(parts * len(groups))]
    return f"{group} * {parts} + id % {parts}", strips


def _scout(points: Points, seekers: str, labelling: Labelling) -> str:
    label = labelling.label
    pairs = points.engine.sql(
        "merit/pairs",
        seekers=seekers,
        others=_select(points, points.table, "scout"),
        rough=points.distance.rough,
        carried=f"a.{labelling.k} as k, a.{label} <> b.{label} as unlike",
    )
    return reach_among(points, f"select * from ({pairs}) as scouted where unlike")


def _scan(points: Points, seekers: str, others: str, mirrored: str | None) -> str:
    """`mirrored` tells the pairs in which the other point seeks too, and no other scan has."""
    carried, tests = [f"{mirrored or 'false'} as mirrored"], {}
    for label in (labelling.label for labelling in points.labellings):
        carried += [
            f"a.{label} <> b.{label} as {label}_differs",
            f"a.{label}_reach",
            f"{f'b.{label}_reach' if mirrored else -1} as {label}_reach_back",
        ]
        tests[f"{label}_forward"] = f"rough <= {label}_reach and {label}_differs"
        tests[f"{label}_backward"] = f"rough <= {label}_reach_back and {label}_differs and mirrored"
    pairs = points.engine.sql(
        "merit/pairs",
        seekers=seekers,
        others=others,
        rough=points.distance.rough,
        carried=comma_list(carried),
    )
    return points.engine.sql(
        "merit/near",
        pairs=pairs,
        tests=comma_list(f"{test} as {name}" for name, test in tests.items()),
        any_test=" or ".join(tests),
    )


def _select(points: Points, table: str, condition: str, *more: str) -> str:
    labels = (labelling.label for labelling in points.labellings)
    columns = comma_list(["id", *labels, *points.distance.rough_inputs, *more])
    return f"select {columns} from {table} where {condition}"


def _ks(points: Points) -> list[str]:
    return [labelling.k for labelling in points.labellings]


def _among(ids: range) -> str:
    return f"id between {ids.start} and {ids.stop - 1}"
