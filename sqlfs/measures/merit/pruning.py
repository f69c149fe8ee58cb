"""The filter step of a filter-and-refine neighbour search, as a block nested-loop join.

A query point's k-th nearest pivot bounds the distance to its neighbours. That is its *pruning
radius*: a scan of all pairs by approximate distance drops those beyond it.
"""

from collections.abc import Sequence
from typing import NamedTuple

from sqlfs.engines.templates import aliased, comma_list, double, union_all
from sqlfs.measures.merit.distance import approximate_distance, approximation_error, differences
from sqlfs.measures.merit.points import Points
from sqlfs.measures.merit.scaling import Dimension, column_names

_MAX_TILES = 8
_MAX_PARTITIONS = 12
"""A smaller partition saves under 1% of the pairs."""
_MIN_PAIRS_PER_TILE = 2_000_000
_MAX_COLUMNS_PER_SCAN = 200
"""With more, a scan's vectors outgrow the processor's cache, and it is three times slower."""


class Side(NamedTuple):
    """One side of a cross join of points."""

    table: str
    condition: str
    more_columns: Sequence[str] = ()


class Partition(NamedTuple):
    """Query points that have the same class in every permutation, or all those left over."""

    members: str
    """The SQL condition that its points meet."""
    unlike: str
    """The SQL condition that their neighbours meet."""
    tiles: int


class Block:
    """A range of query points, cut into tiles. The pairs of two tiles are scanned only once."""

    def __init__(self, points: Points, ids: range) -> None:
        self._points, self._ids, self._sql = points, ids, points.engine.sql
        self._in_block = f"id between {ids.start} and {ids.stop - 1}"
        self._partitions = self._plan_partitions()

    def find_candidates(self) -> str:
        """A work table of pairs, among which are all the neighbours."""
        points, store = self._points, self._points.engine.materialize
        to_pivots = [
            self._pairs(
                Side(points.rough, f"{self._in_block} and {partition.members}"),
                Side(points.pivots, partition.unlike),
                {},
            )
            for partition in self._partitions
        ]
        block = store(self._radii(union_all(to_pivots)))
        near = self._sql(
            "merit/directed",
            near=store(self._near(block)),
            forward=aliased({f"unlike{n}": f"forward{n}" for n in points.permutations}),
            backward=aliased({f"unlike{n}": f"backward{n}" for n in points.permutations}),
        )
        # Among the near pairs, the k-th nearest gives a radius that is nearly exact.
        block = store(self._radii(near))
        candidates = [
            self._sql("merit/candidates", pairs=near, block=block, n=n, k=_k_of(label, points.ks))
            for n, label in enumerate(points.labels)
        ]
        return store(union_all(candidates))

    def _plan_partitions(self) -> list[Partition]:
        """Pairs within a partition need no scan. Tiles run in parallel, but each costs planning."""
        points, size = self._points, len(self._ids)
        tiles = min(_MAX_TILES, size * points.totals.points // _MIN_PAIRS_PER_TILE)
        statement = self._sql(
            "merit/large_partitions",
            points=points.rough,
            in_block=self._in_block,
            labels=comma_list(points.labels),
            size=size // _MAX_PARTITIONS,
        )
        partitions, rest = [], size
        for members, *classes in points.engine.rows(statement) if tiles else []:
            alike = " and ".join(map("{} = {}".format, points.labels, classes))
            partitions.append(Partition(alike, f"not ({alike})", max(1, tiles * members // size)))
            rest -= members
        if rest or len(partitions) == 1:
            others = " and ".join(["true", *(partition.unlike for partition in partitions)])
            partitions.append(Partition(others, "true", max(1, tiles * rest // size)))
        return partitions

    def _tile(self) -> str:
        whens, first = [], 0
        for partition in self._partitions:
            part = f"(id - {self._ids.start}) * {double(partition.tiles / len(self._ids))}"
            whens.append(f"when {partition.members} then {first} + cast(floor({part}) as integer)")
            first += partition.tiles
        return f"case {' '.join(whens)} end"

    def _radii(self, pairs: str) -> str:
        error, kth, radii = approximation_error(self._points.dimensions), {}, {}
        for n in self._points.permutations:
            # A pair within the error may be at distance 0, and then is no neighbour.
            value = f"case when unlike{n} and approx > {error} then approx + slack end"
            kth[f"kth{n}"] = self._sql("merit/kth_smallest", value=value, k=max(self._points.ks))
            radii[f"radius{n}"] = f"coalesce(kth{n} + 2 * {error}, cast('inf' as float))"
        return self._sql(
            "merit/radii",
            points=self._points.rough,
            in_block=self._in_block,
            tile=self._tile(),
            pairs=pairs,
            kth=aliased(kth),
            radii=aliased(radii),
            names=comma_list(radii),
        )

    def _near(self, block: str) -> str:
        points = self._points
        radii = ["widest", *(f"radius{n}" for n in points.permutations)]
        carried = {name: f"a.{name}" for name in radii} | {f"{r}_back": f"b.{r}" for r in radii}
        unlike_by_tile = [
            partition.unlike for partition in self._partitions for _ in range(partition.tiles)
        ]
        # A pair within the block can serve both its points. That pays only if the block is large.
        shared = self._in_block if _MAX_TILES * len(self._ids) > points.totals.points else "false"
        # Scans of similar size stay adjacent, since adjacent parts of a union run at the same time.
        outer, inner = [], []
        for tile, unlike in enumerate(unlike_by_tile):
            queries = Side(block, f"tile = {tile}", radii)
            if len(self._ids) < points.totals.points:
                no_radii = [f"-1 as {name}" for name in radii]
                others = Side(points.rough, f"not ({shared}) and {unlike}", no_radii)
                outer.append(self._pairs(queries, others, carried | {"is_later": "false"}))
            if shared != "false" and (unlike == "true" or unlike != unlike_by_tile[-1]):
                others = Side(block, f"tile >= {tile} and {unlike}", ["tile", *radii])
                inner.append(self._pairs(queries, others, carried | {"is_later": f"tile > {tile}"}))
        tests = {}
        for n in points.permutations:
            tests[f"forward{n}"] = f"unlike{n} and approx <= radius{n}"
            tests[f"backward{n}"] = f"unlike{n} and approx <= radius{n}_back and is_later"
        return self._sql(
            "merit/near",
            pairs=union_all(outer + inner),
            tests=aliased(tests),
            any_test=" or ".join(tests),
        )

    def _pairs(self, queries: Side, others: Side, carried: dict[str, str]) -> str:
        labels, select = self._points.labels, self._points.engine.select
        carried = carried | {f"unlike{n}": f"a.{each} <> b.{each}" for n, each in enumerate(labels)}
        carried["slack"] = "a.slack + b.slack"

        def scan(dimensions: Sequence[Dimension]) -> str:
            names = column_names(dimensions)
            if len(names) > _MAX_COLUMNS_PER_SCAN:
                half = set(names[: len(names) // 2])
                return self._sql(
                    "merit/added",
                    first=scan([each for each in dimensions if each.name in half]),
                    second=scan([each for each in dimensions if each.name not in half]),
                    carried=comma_list(f"a.{name}" for name in carried),
                )
            columns = ["id", "slack", *labels, *names]
            a, b = (
                select(comma_list([*columns, *side.more_columns]), side.table, side.condition)
                for side in (queries, others)
            )
            return self._sql(
                "merit/pairs",
                queries=a,
                others=b,
                carried=aliased(carried),
                names=comma_list(carried),
                differences=differences(dimensions),
                distance=approximate_distance(dimensions),
            )

        return scan(self._points.dimensions)


def _k_of(label: str, ks: list[int]) -> str:
    # Nearly all classes share the largest k.
    others = {k: [n for n, each in enumerate(ks) if each == k] for k in set(ks) - {max(ks)}}
    whens = [f"when {label} in ({comma_list(some)}) then {k}" for k, some in others.items()]
    return f"case {' '.join(whens)} else {max(ks)} end" if whens else str(max(ks))
