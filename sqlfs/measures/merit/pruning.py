"""The filter step of a filter-and-refine neighbour search, as a block nested-loop join.

A query point's k-th nearest pivot bounds the distance to its neighbours. That is its *pruning
radius*: a scan of all pairs by approximate distance drops those beyond it.
"""

from sqlfs.engines.templates import aliased, comma_list, double, union_all
from sqlfs.measures.merit.distance import (
    approximate_distance,
    approximate_inputs,
    approximation_error,
)
from sqlfs.measures.merit.points import Points

_MAX_TILES = 8
_MIN_PAIRS_PER_TILE = 2_000_000


class Block:
    """The query points with some ids, cut into tiles. Two tiles share one scan of their pairs."""

    def __init__(self, points: Points, ids: range) -> None:
        self._points, self._ids, self._sql = points, ids, points.engine.sql
        self._in_block = f"id between {ids.start} and {ids.stop - 1}"
        self._tile, self._unlike = self._plan_tiles()

    def find_candidates(self) -> str:
        """A work table of pairs, among which are all the neighbours."""
        points, store = self._points, self._points.engine.materialize
        to_pivots = [
            self._pairs(
                self._side(points.table, f"{self._in_block} and {self._tile} = {tile}"),
                self._side(points.pivots, unlike),
                {},
            )
            for tile, unlike in enumerate(self._unlike)
        ]
        near = store(self._near(store(self._radii(f"({union_all(to_pivots)})"))))
        # Among the near pairs, the k-th nearest gives a radius that is nearly exact.
        block = store(self._radii(near))
        candidates = [
            self._sql("merit/candidates", near=near, block=block, n=n, k=_k_of(label, points.ks))
            for n, label in enumerate(points.labels)
        ]
        return store(union_all(candidates))

    def _plan_tiles(self) -> tuple[str, list[str]]:
        """SQL for a point's tile, and for each tile the points that can be its neighbours.

        Tiles run in parallel, but each costs planning. Points that share all their classes are
        never neighbours, so a large group of them gets tiles of its own.
        """
        points, size = self._points, len(self._ids)
        wanted = min(_MAX_TILES, size * points.count // _MIN_PAIRS_PER_TILE)
        if not wanted:
            return "0", ["true"]
        statement = self._sql(
            "merit/large_groups",
            points=points.table,
            in_block=self._in_block,
            labels=comma_list(points.labels),
            size=size // _MAX_TILES,
        )
        groups = sorted(points.engine.rows(statement), reverse=True)
        alike = [" and ".join(map("{} = {}".format, points.labels, each[1:])) for each in groups]
        unlike = [f"not ({condition})" for condition in alike]
        if len(groups) < 2 or sum(members for members, *_ in groups) < size:
            unlike.append("true")
        parts = max(1, wanted // len(unlike))
        part = f"cast(floor((id - {self._ids.start}) * {double(parts / size)}) as integer)"
        whens = "".join(f"when {condition} then {n} " for n, condition in enumerate(alike))
        group = f"case {whens}else {len(alike)} end" if alike else "0"
        return f"{group} * {parts} + {part}", [each for each in unlike for _ in range(parts)]

    def _radii(self, pairs: str) -> str:
        error, kth, radii = approximation_error(self._points.dimensions), {}, {}
        for n in self._points.permutations:
            # A pair within the error may be at distance 0, and then is no neighbour.
            value = f"case when unlike{n} and approx > {error} then approx end"
            kth[f"kth{n}"] = self._sql("merit/kth_smallest", value=value, k=max(self._points.ks))
            radii[f"radius{n}"] = f"coalesce(kth{n} + 2 * {error}, cast('inf' as float))"
        return self._sql(
            "merit/radii",
            points=self._points.table,
            in_block=self._in_block,
            tile=self._tile,
            pairs=pairs,
            kth=aliased(kth),
            radii=aliased(radii),
            names=comma_list(radii),
        )

    def _near(self, block: str) -> str:
        points = self._points
        radii = ["widest", *(f"radius{n}" for n in points.permutations)]
        carried = {name: f"a.{name}" for name in radii} | {f"{r}_back": f"b.{r}" for r in radii}
        # Scans of like size stay side by side, since an engine runs neighbours in a union together.
        outer, inner = [], []
        for tile, unlike in enumerate(self._unlike):
            queries = self._side(block, f"tile = {tile}", *radii)
            if len(self._ids) < points.count:
                outside = f"not ({self._in_block}) and {unlike}"
                others = self._side(points.table, outside, aliased(dict.fromkeys(radii, -1)))
                outer.append(self._pairs(queries, others, carried | {"is_later": "false"}))
            if unlike == "true" or unlike != self._unlike[-1]:
                others = self._side(block, f"tile >= {tile} and {unlike}", "tile", *radii)
                inner.append(self._pairs(queries, others, carried | {"is_later": f"tile > {tile}"}))
        test = "unlike{0} and approx <= case when back then radius{0}_back else radius{0} end"
        tests = {f"unlike{n}": test.format(n) for n in points.permutations}
        return self._sql(
            "merit/near",
            pairs=union_all(outer + inner),
            tests=aliased(tests),
            any_test=" or ".join(tests),
        )

    def _side(self, table: str, condition: str, *more: str) -> str:
        columns = [*self._points.labels, *approximate_inputs(self._points.dimensions), *more]
        return self._sql(
            "merit/side", points=table, condition=condition, columns=comma_list(columns)
        )

    def _pairs(self, queries: str, others: str, carried: dict[str, str]) -> str:
        unlike = {f"unlike{n}": f"a.label{n} <> b.label{n}" for n in self._points.permutations}
        return self._sql(
            "merit/pairs",
            queries=queries,
            others=others,
            carried=aliased(unlike | carried),
            names=comma_list(unlike | carried),
            **approximate_distance(self._points.dimensions)._asdict(),
        )


def _k_of(label: str, ks: list[int]) -> str:
    # Nearly all classes share the largest k.
    others = {k: [n for n, each in enumerate(ks) if each == k] for k in set(ks) - {max(ks)}}
    whens = [f"when {label} in ({comma_list(some)}) then {k}" for k, some in others.items()]
    return f"case {' '.join(whens)} else {max(ks)} end" if whens else str(max(ks))
