"""Scans all the pairs of a block of seekers by rough distance, and keeps the few that are near.

A seeker first measures itself against a few points, the scouts. Its k-th nearest scout bounds the
distance to its neighbours: that is its *reach*, and the scan drops every pair beyond it.
"""

from collections.abc import Callable
from dataclasses import dataclass

from sqlfs.engines.templates import comma_list, union_all
from sqlfs.measures.merit.points import Points

_UNBOUNDED = 2**31 - 1
_MOST_STRIPS = 8
_PAIRS_PER_STRIP = 2_000_000

Store = Callable[[str], str]
"""Stores a query's rows until the block is done, and returns the name of their table."""


@dataclass(frozen=True)
class Strip:
    """Seekers that are measured together. Two strips of a block share one scan of their pairs."""

    number: int
    only_class: int | None
    """Set if pairs within this class can be left out."""

    @property
    def unlike(self) -> str:
        return "true" if self.only_class is None else f"label0 <> {self.only_class}"


def find_near_pairs(points: Points, ids: range, store: Store) -> tuple[str, str]:
    """Two work tables: the seekers with these ids, and the pairs within their reach."""
    strip_of, strips = _plan_strips(points, ids)
    ks = (f"k{n}" for n in points.labellings)
    seekers = _select(points, points.table, _among(ids), "weight", *ks)
    in_strips = store(points.engine.sql("merit/strips", seekers=seekers, strip=strip_of))
    scouted = store(_scout(points, in_strips, strips))
    block = store(_with_reaches(points, in_strips, scouted))

    reaches = _reaches(points)
    # Scans of like size stay side by side, since an engine runs neighbours in a union together.
    inner, outer = [], []
    for strip in strips:
        seekers = _select(points, block, f"strip = {strip.number}", *reaches)
        later = strips[strip.number :]
        if strip.only_class is None or any(s.only_class != strip.only_class for s in later):
            inside = f"strip >= {strip.number} and {strip.unlike}"
            others = _select(points, block, inside, "strip", *reaches)
            inner.append(_scan(points, seekers, others, mirrored=f"b.strip > {strip.number}"))
        if len(ids) < points.count:
            others = _select(points, points.table, f"not ({_among(ids)}) and {strip.unlike}")
            outer.append(_scan(points, seekers, others, mirrored=None))
    scans = outer + inner
    # Without an order of its own, a union keeps that of its parts by running them one by one.
    return block, store(union_all(scans) + (" order by seeker asc" if len(scans) > 1 else ""))


def reach_among(points: Points, pairs: str, seekers: str) -> str:
    return points.engine.sql(
        "merit/reach",
        pairs=pairs,
        error=points.rough.error,
        most_k=points.most_k,
        seekers=seekers,
        k=points.k,
    )


def _plan_strips(points: Points, ids: range) -> tuple[str, list[Strip]]:
    """Strips halve the work within a block and run in parallel, but each costs planning."""
    wanted = min(_MOST_STRIPS, len(ids) * points.count // _PAIRS_PER_STRIP)
    groups: list[int | None] = []
    if wanted and points.is_raw:
        large = sum(points.class_counts) / _MOST_STRIPS
        groups = [label for label, size in enumerate(points.class_counts) if size > large]
    whens = "".join(f"when label0 = {label} then {n} " for n, label in enumerate(groups))
    group = f"case {whens}else {len(groups)} end" if groups else "0"
    if len(groups) < len(points.class_counts):
        groups.append(None)
    parts = max(1, wanted // len(groups))
    strips = [Strip(number, groups[number // parts]) for number in range(parts * len(groups))]
    return f"{group} * {parts} + id % {parts}", strips


def _scout(points: Points, in_strips: str, strips: list[Strip]) -> str:
    carried = {**_unlike(points), "squad": f"b.id % {3 * points.most_k}"}
    scans = [
        _pairs(
            points,
            _select(points, in_strips, f"strip = {strip.number}"),
            _select(points, points.scouts, strip.unlike),
            carried,
        )
        for strip in strips
    ]
    nearest = (
        f"min(case when unlike{n} and rough > {points.rough.error} then rough end) as rough{n}"
        for n in points.labellings
    )
    return points.engine.sql("merit/scouted", pairs=union_all(scans), nearest=comma_list(nearest))


def _with_reaches(points: Points, in_strips: str, scouted: str) -> str:
    pairs = [
        f"select {n} as labelling, seeker, rough{n} as rough from {scouted}"
        for n in points.labellings
    ]
    return points.engine.sql(
        "merit/block",
        strips=in_strips,
        reach=reach_among(points, union_all(pairs), in_strips),
        reaches=comma_list(
            f"min(case when labelling = {n} then reach else {_UNBOUNDED} end) as reach{n}"
            for n in points.labellings
        ),
        names=comma_list(f"reach{n}" for n in points.labellings),
    )


def _scan(points: Points, seekers: str, others: str, mirrored: str | None) -> str:
    """`mirrored` tells the pairs in which the other point seeks too, and no other scan has."""
    carried = {**_unlike(points), "mirrored": mirrored or "false"}
    for reach in _reaches(points):
        carried |= {reach: f"a.{reach}", f"{reach}_back": f"b.{reach}" if mirrored else "-1"}
    tests = {}
    for n in points.labellings:
        tests[f"forward{n}"] = f"unlike{n} and rough <= reach{n}"
        tests[f"backward{n}"] = f"unlike{n} and rough <= reach{n}_back and mirrored"
    return points.engine.sql(
        "merit/near",
        pairs=_pairs(points, seekers, others, carried),
        tests=comma_list(f"{test} as {name}" for name, test in tests.items()),
        any_test=" or ".join(tests),
    )


def _pairs(points: Points, seekers: str, others: str, carried: dict[str, str]) -> str:
    return points.engine.sql(
        "merit/pairs",
        seekers=seekers,
        others=others,
        gaps=points.rough.gaps,
        rough=points.rough.total,
        carried=comma_list(f"{value} as {name}" for name, value in carried.items()),
        names=comma_list(carried),
    )


def _select(points: Points, table: str, condition: str, *more: str) -> str:
    labels = (f"label{n}" for n in points.labellings)
    columns = comma_list(["id", *labels, *points.rough.inputs, *more])
    return f"select {columns} from {table} where {condition}"


def _unlike(points: Points) -> dict[str, str]:
    return {f"unlike{n}": f"a.label{n} <> b.label{n}" for n in points.labellings}


def _reaches(points: Points) -> list[str]:
    return ["widest", *(f"reach{n}" for n in points.labellings)]


def _among(ids: range) -> str:
    return f"id between {ids.start} and {ids.stop - 1}"
