"""The sum of a model's points for each row, in SQL that every engine reads alike."""

import math
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from sqlfs.arrays import Floats, Integers
from sqlfs.engines.base import Arrays, Engine
from sqlfs.engines.table import Column, Family
from sqlfs.engines.templates import aliased, balanced, bisect_case, double
from sqlfs.results.model import Axis, Lookup, Model, Slope

Input = tuple[str, str | None]
"""A column, and a calendar part of it or None."""

KEY = "points_key"
"""The first column of every relation that is joined. Its values are distinct."""
# Up to these, a CASE that tries each value, or one that halves, takes at most about three times as
# long as a join, and needs no table.
_MAX_CASE_VALUES = 16
_MAX_CASE_POINTS = 128


def inputs_read(model: Model) -> list[Input]:
    axes = [axis for lookup in model.lookups for axis in lookup.axes]
    read = [(each.name, each.part) for each in model.slopes]
    read += [(each.name, each.part) for each in axes]
    read += [(each.minus, None) for each in axes if each.minus]
    return list(dict.fromkeys(read))


def points_query(
    engine: Engine,
    model: Model,
    rows: str,
    aliases: Mapping[Input, str],
    relation_of: Callable[[Arrays], str],
) -> str:
    """The columns of `rows`, and the sums `s0`, `s1` and so on, before any loadings or link.

    `aliases` names the column that holds each input: text, or a DOUBLE that is never NaN. The
    query joins what `relation_of` makes of large lookups, and then gives the rows in any order.
    Other columns that it gives start with `points_`.
    """
    terms = _Terms(engine, aliases, relation_of)
    summands = [[double(each)] for each in model.constant]
    given = [*map(terms.of_slope, model.slopes)]
    given += [terms.of_lookup(each) for each in model.lookups if each.points]
    for points in given:
        for dimension, sql in points.items():
            summands[dimension].append(sql)
    return engine.sql(
        "measures/points",
        rows=rows,
        helpers="".join(f", {sql} as {name}" for name, sql in terms.helpers.items()),
        bin_joins="\n".join(terms.bin_joins),
        point_joins="\n".join(terms.point_joins),
        sums=aliased({f"s{at}": balanced(own, "+") for at, own in enumerate(summands)}),
    )


class _Terms:
    """Gives the SQL of a term's points by dimension, leaving out those in which it has none."""

    def __init__(
        self, engine: Engine, aliases: Mapping[Input, str], relation_of: Callable[[Arrays], str]
    ) -> None:
        self._engine, self._aliases, self._relation_of = engine, aliases, relation_of
        self.helpers: dict[str, str] = {}
        self.bin_joins: list[str] = []
        self.point_joins: list[str] = []

    def of_slope(self, slope: Slope) -> dict[int, str]:
        low, high, centre = map(double, (slope.low, slope.high, slope.centre))
        value = f"coalesce({self._aliases[slope.name, slope.part]}, {centre})"
        units = self._helper(f"least(greatest({value}, {low}), {high}) - {centre}")
        return {at: f"{double(each)} * {units}" for at, each in enumerate(slope.points) if each}

    def of_lookup(self, lookup: Lookup) -> dict[int, str]:
        bins, points = lookup.as_arrays()
        dimensions = np.flatnonzero(points.any(axis=0)).tolist()
        if not dimensions:
            return {}
        sizes = [axis.size for axis in lookup.axes]
        codes, points = np.ravel_multi_index(tuple(bins.T), sizes), points[:, dimensions]
        first, cells = lookup.axes[0], math.prod(sizes)
        if len(sizes) == 1 and len(first.values or ()) > _MAX_CASE_VALUES:
            found = self._by_value(first, _spread(points, codes, cells), self.point_joins)
        elif cells * len(dimensions) <= _MAX_CASE_POINTS:
            cell, bounds = self._cell(lookup), [*map(str, range(cells - 1))]
            by_cell = _spread(points, codes, cells).T
            found = [bisect_case(cell, bounds, [*map(double, own)]) for own in by_cell]
        else:
            joined = self._join(self._cell(lookup), codes, points, self.point_joins)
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
        if axis.values is not None:
            return self._by_value(axis, np.arange(axis.size)[:, None], self.bin_joins)[0]
        value, cuts = self._value(axis), [*map(double, axis.cuts or ())]
        present = bisect_case(value, cuts, range(1, axis.size))
        return f"case when {value} is null then 0 else {present} end"

    def _value(self, axis: Axis) -> str:
        value = self._aliases[axis.name, axis.part]
        if axis.minus:
            return f"({value} - {double(axis.factor or 0)} * {self._aliases[axis.minus, None]})"
        if axis.has_text:
            return self._engine.as_text(Column(axis.name, value, "VARCHAR", Family.TEXT))
        return value

    def _by_value(self, axis: Axis, by_bin: Floats | Integers, joins: list[str]) -> list[str]:
        """For each column of `by_bin`, its entry for a row's value."""
        value, constant = self._value(axis), self._engine.constant
        bins, keys = axis.as_arrays()
        if len(keys) > _MAX_CASE_VALUES:
            joined = self._join(value, keys, by_bin[bins], joins)
            cases = [f"when {each} is not null then {each}" for each in joined]
        else:
            tests = [f"when {value} = {constant(key)} then " for key in keys.tolist()]
            cases = [_cases(tests, map(constant, own)) for own in by_bin[bins].T.tolist()]
        ends = zip(cases, by_bin[axis.missing_bin].tolist(), by_bin[-1].tolist(), strict=True)
        return [
            f"case {listed} when {value} is null then {constant(missing)} "
            f"else {constant(other)} end"
            for listed, missing, other in ends
        ]

    def _join(
        self, value: str, keys: np.ndarray, entries: Floats | Integers, joins: list[str]
    ) -> list[str]:
        """For each column of `entries`, its entry for the key that equals a value, or NULL."""
        columns = {f"points_{at}": own for at, own in enumerate(entries.T)}
        name = f"points_table_{len(self.bin_joins) + len(self.point_joins)}"
        relation = self._relation_of({KEY: keys} | columns)
        joins.append(f"left join {relation} as {name} on {value} = {name}.{KEY}")
        return [f"{name}.{column}" for column in columns]


def _cases(tests: Iterable[str], outcomes: Iterable[str]) -> str:
    return " ".join(map(str.__add__, tests, outcomes))


def _spread(points: Floats, codes: Integers, cells: int) -> Floats:
    """The points of every cell, also of those that are not listed."""
    spread = np.zeros((cells, points.shape[1]))
    spread[codes] = points
    return spread
