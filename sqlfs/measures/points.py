"""The sum of a model's points for each row, in SQL that every engine reads alike."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.engines.base import Arrays
from sqlfs.engines.dialect import Dialect
from sqlfs.engines.duckdb import lists
from sqlfs.engines.table import Column, Family
from sqlfs.engines.templates import aliased, balanced, bisect_case
from sqlfs.results.model import Axis, Lookup, Model, Slope

Input = tuple[str, str | None]
"""A column, and a calendar part of it or None."""
Aliases = Mapping[Input, str]
RelationOf = Callable[[Arrays], str]
"""Makes arrays a relation that a query can join."""

KEY = "points_key"
"""The first column of every relation that is joined. Its values are distinct."""
# Up to these, a CASE that tries each value, or one that halves, takes at most about three times as
# long as a join, and needs no table.
_MAX_CASE_VALUES = 16
_MAX_CASE_POINTS = 128
# A list of more entries takes longer to plan than a CASE takes on a million rows.
_MAX_SPAN = 500
# A key that has at least one in so many numbers of its range gets a row for every number. Then an
# inner join will do, which DuckDB answers by indexing, seven times faster than by hashing.
_SPARSEST = 2


def inputs_read(model: Model) -> list[Input]:
    axes = [axis for lookup in model.lookups for axis in lookup.axes]
    read = [(each.name, each.part) for each in model.slopes]
    read += [(each.name, each.part) for each in axes]
    read += [(each.minus, None) for each in axes if each.minus]
    return list(dict.fromkeys(read))


def points_query(
    engine: Dialect,
    model: Model,
    rows: str,
    aliases: Aliases,
    relation_of: RelationOf,
    *,
    with_lists: bool = False,
    spans: Mapping[Input, range] | None = None,
) -> str:
    """The columns of `rows`, and the sums `s0`, `s1` and so on, before any loadings or link.

    `aliases` names the column that holds each input: text, or a DOUBLE that is never NaN. The
    query joins what `relation_of` makes of large lookups, and then gives the rows in any order.
    `with_lists`, which only DuckDB reads, it joins on nothing but a column of thousands of values.
    `spans` has the inputs that are known to be whole numbers in a range, which index their points.
    Other columns that it gives start with `points_`.
    """
    terms = _Terms(engine, aliases, relation_of, with_lists)
    terms.spans = spans or {}
    summands = [[engine.double(each)] for each in model.constant]
    given = [*map(terms.of_slope, model.slopes)]
    given += [terms.of_lookup(each) for each in model.lookups if each.points]
    for points in given:
        for dimension, sql in points.items():
            summands[dimension].append(sql)
    cells = engine.sql(
        "measures/cells",
        rows=engine.step(rows),
        helpers="".join(f",\n    {sql} as {name}" for name, sql in terms.helpers.items()),
        bin_joins="".join(terms.bin_joins),
    )
    return engine.sql(
        "measures/points",
        cells=engine.step(cells),
        point_joins="".join(terms.point_joins),
        sums=aliased({f"s{at}": balanced(own, "+") for at, own in enumerate(summands)}),
    )


class _Terms:
    """Gives the SQL of a term's points by dimension, leaving out those in which it has none."""

    def __init__(
        self, engine: Dialect, aliases: Aliases, relation_of: RelationOf, with_lists: bool
    ) -> None:
        self._engine, self._aliases, self._relation_of = engine, aliases, relation_of
        self._with_lists = with_lists
        self._can_index = engine.dialect == "duckdb"
        self.spans: Mapping[Input, range] = {}
        self.helpers: dict[str, str] = {}
        self.bin_joins: list[str] = []
        self.point_joins: list[str] = []

    def of_slope(self, slope: Slope) -> dict[int, str]:
        double = self._engine.double
        low, high, centre = map(double, (slope.low, slope.high, slope.centre))
        value = f"coalesce({self._aliases[slope.name, slope.part]}, {centre})"
        span = self.spans.get((slope.name, slope.part))
        if not (span and slope.low <= span[0] and span[-1] <= slope.high):
            value = f"least(greatest({value}, {low}), {high})"
        units = self._helper(f"{value} - {centre}")
        return {at: f"{double(each)} * {units}" for at, each in enumerate(slope.points) if each}

    def of_lookup(self, lookup: Lookup) -> dict[int, str]:
        double, (bins, points) = self._engine.double, lookup.as_arrays()
        dimensions = np.flatnonzero(points.any(axis=0)).tolist()
        if not dimensions:
            return {}
        sizes = [axis.size for axis in lookup.axes]
        codes, points = np.ravel_multi_index(tuple(bins.T), sizes), points[:, dimensions]
        first, cells = lookup.axes[0], math.prod(sizes)
        if len(sizes) == 1 and (len(first.values or ()) > _MAX_CASE_VALUES or len(dimensions) == 1):
            found = self._by_bin(first, _spread(points, codes, cells), self.point_joins)
        elif self._can_index and cells <= lists.MAX_LISTED:
            found = self._items(f"{self._cell(lookup)} + 1", _spread(points, codes, cells))
        elif cells * len(dimensions) <= _MAX_CASE_POINTS:
            cell, bounds = self._cell(lookup), [*map(str, range(cells - 1))]
            by_cell = _spread(points, codes, cells).T
            found = [bisect_case(cell, bounds, [*map(double, own)]) for own in by_cell]
        else:
            find = self._search if self._with_lists else self._join
            joined = find(self._cell(lookup), codes, points, self.point_joins)
            found = [f"coalesce({each}, {double(0)})" for each in joined]
        return dict(zip(dimensions, found, strict=True))

    def _helper(self, sql: str) -> str:
        name = f"points_of_{len(self.helpers)}"
        self.helpers[name] = sql
        return name

    def _cell(self, lookup: Lookup) -> str:
        """A row's combination of bins, as one number."""
        first, *others = lookup.axes
        code = f"cast({self._bin(first)} as bigint)"
        for axis in others:
            code = f"({code} * {axis.size} + {self._bin(axis)})"
        return self._helper(code)

    def _bin(self, axis: Axis) -> str:
        return self._by_bin(axis, np.arange(axis.size)[:, None], self.bin_joins)[0]

    def _by_bin(self, axis: Axis, by_bin: Floats | Integers, joins: list[str]) -> list[str]:
        """For each column of `by_bin`, its entry for a row's bin."""
        value, constant = self._value(axis), self._engine.constant
        span = None if axis.minus or axis.has_text else self.spans.get((axis.name, axis.part))
        if span:
            offset = f"coalesce(cast({value} as bigint) - ({span.start - 1}), 0)"
            if self._can_index and len(span) <= _MAX_SPAN:
                return self._items(f"{offset} + 1", by_bin[_bins_of(axis, span)])
            if _MAX_SPAN < len(span) <= _SPARSEST * axis.size:
                keys, entries = np.arange(len(span) + 1), by_bin[_bins_of(axis, span)]
                return self._join(offset, keys, entries, joins, "inner")
        if axis.values is not None:
            return self._by_value(axis, by_bin, joins)
        cuts = [*map(self._engine.double, axis.cuts or ())]
        return [
            f"case when {value} is null then {missing} else {bisect_case(value, cuts, others)} end"
            for missing, *others in (map(constant, own) for own in by_bin.T.tolist())
        ]

    def _value(self, axis: Axis) -> str:
        value = self._aliases[axis.name, axis.part]
        if axis.minus:
            factor = self._engine.double(axis.factor or 0)
            return f"({value} - {factor} * {self._aliases[axis.minus, None]})"
        if axis.has_text:
            return self._engine.as_text(Column(axis.name, value, "VARCHAR", Family.TEXT))
        return value

    def _by_value(self, axis: Axis, by_bin: Floats | Integers, joins: list[str]) -> list[str]:
        """For each column of `by_bin`, its entry for a row's value."""
        value, constant = self._value(axis), self._engine.constant
        bins, keys = axis.as_arrays()
        ends = zip(by_bin[axis.missing_bin].tolist(), by_bin[-1].tolist(), strict=True)
        unlisted = [
            f"when {value} is null then {constant(missing)} else {constant(other)} end"
            for missing, other in ends
        ]
        if len(keys) > _MAX_CASE_VALUES:
            is_listed = self._with_lists and len(keys) <= lists.MAX_LISTED
            found = (self._search if is_listed else self._join)(value, keys, by_bin[bins], joins)
            return [*map("coalesce({}, case {})".format, found, unlisted)]
        tests = [f"when {self._same(value, constant(key), keys)} then " for key in keys.tolist()]
        outcomes = (map(constant, own) for own in by_bin[bins].T.tolist())
        cases = [" ".join(map(str.__add__, tests, own)) for own in outcomes]
        return [*map("case {} {}".format, cases, unlisted)]

    def _same(self, value: str, key: str, keys: np.ndarray) -> str:
        return self._engine.same_text(value, key) if keys.dtype == object else f"{value} = {key}"

    def _search(
        self, value: str, keys: np.ndarray, entries: Floats | Integers, joins: list[str]
    ) -> list[str]:
        """As `_join`, but in lists."""
        order = np.argsort(keys)
        position = lists.position(self._engine, value, keys[order])
        is_shared = joins is self.point_joins  # A bin is itself a part of a helper.
        return self._items(self._helper(position) if is_shared else position, entries[order])

    def _items(self, position: str, entries: Floats | Integers) -> list[str]:
        return [f"{lists.as_list(self._engine, own)}[{position}]" for own in entries.T]

    def _join(
        self,
        value: str,
        keys: np.ndarray,
        entries: Floats | Integers,
        joins: list[str],
        kind: str = "left",
    ) -> list[str]:
        """For each column of `entries`, its entry for the key that equals a value, or NULL."""
        columns = {f"points_{at}": own for at, own in enumerate(entries.T)}
        name = f"points_table_{len(self.bin_joins) + len(self.point_joins)}"
        relation = self._relation_of({KEY: keys} | columns)
        is_same = self._same(value, f"{name}.{KEY}", keys)
        joins.append(f"\n{kind} join {relation} as {name} on {is_same}")
        return [f"{name}.{column}" for column in columns]


def _bins_of(axis: Axis, span: range) -> Integers:
    """Of the missing value, and then of each number in a span."""
    numbers = np.arange(span.start, span.stop)
    if axis.values is None:
        return np.insert(1 + np.searchsorted(axis.cuts or (), numbers), 0, 0)
    (bins, keys), found = axis.as_arrays(), np.full(len(span), axis.size - 1)
    is_within = (span.start <= keys) & (keys < span.stop)
    found[keys[is_within].astype(np.intp) - span.start] = bins[is_within]
    return np.insert(found, 0, axis.missing_bin)


def _spread(points: Floats, codes: Integers, cells: int) -> Floats:
    """The points of every cell, also of those that are not listed."""
    spread = np.zeros((cells, points.shape[1]))
    spread[codes] = points
    return spread
