"""Sums the target for each value of a key, on all rows. Only the sample's values are fetched, until
a key is selected."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sqlfs.arrays import Floats, Integers, sum_by
from sqlfs.engines.base import Arrays
from sqlfs.engines.templates import aliased, comma_list
from sqlfs.measures.all_rows.amounts import Figure
from sqlfs.measures.all_rows.fragments import SETS_PER_SCAN, grouping_sets, of_period
from sqlfs.measures.all_rows.scored import Scored
from sqlfs.measures.all_rows.strata import by_group
from sqlfs.model.terms import KeyValues
from sqlfs.preparation.labelled import chunks
from sqlfs.preparation.sample.folds import FOLDS

# Every period has so many folds of groups, and a value may have sums in each.
_FOLDS_IN_TIME = 4


class Sums(NamedTuple):
    """Of some rows, such as those of each value: the last axis. The others are by amount."""

    size: Floats
    observed: Floats
    expected: Floats
    """By the model."""
    null: Floats
    """Expected without any column."""

    @classmethod
    def of(cls, lines: Floats) -> "Sums":
        return cls(lines[0], *np.split(lines[1:], 3))


class _Strata(NamedTuple):
    sql: str
    of_sample: Integers
    sources: Floats
    """For each stratum, a line with 1 for those that its rows may learn from."""


class KeySums:
    def __init__(self, scored: Scored, strata: _Strata, table: str, which: int, index: int) -> None:
        self.scored, self._strata, self._index = scored, strata, index
        self._names = list(_figures(scored))
        self._where = {"table": table, "which": which, "key": f"k{which}"}

    @cached_property
    def cross_fitted(self) -> Sums:
        """For each row of the sample: its value's, over the rows that it may learn from."""
        rows, sources = self.scored.rows, self._strata.sources
        cells, found = self._of_sampled_values()
        count, lines = cells.max() + 2, np.empty((len(self._names), len(rows)))
        for stratum in np.unique(self._strata.of_sample):
            is_own, is_source = (
                self._strata.of_sample == stratum,
                sources[stratum, found["stratum"]],
            )
            for line, name in zip(lines, self._names, strict=True):
                line[is_own] = sum_by(found["cell"], is_source * found[name], count)[cells[is_own]]
        if len(sources) == 1:
            # SQL knows no folds of single rows, so those of a row's own fold are taken out here.
            alike, weights = rows.fold * count + cells, self.scored.weight.values
            for line, figure in zip(lines, _figures(self.scored).values(), strict=True):
                line -= sum_by(alike, weights * figure.values)[alike]
        return Sums.of(_rounded(lines) * (lines[0] > 1e-6 * self.scored.mean_size))

    @cached_property
    def whole(self) -> tuple[KeyValues, Sums]:
        """Every value, in sorted order, and its sums over all rows."""
        engine, totals = self.scored.table.engine, {x: f"sum({x})" for x in self._names}
        statement = engine.sql("all_rows/key_totals", totals=aliased(totals), **self._where)
        found = engine.arrays(statement)
        values = found["value"].tolist()
        if values[0] != values[0]:
            values[0] = None  # On Spark, a missing number arrives as NaN.
        return tuple(values), Sums.of(_rounded(np.array([found[name] for name in self._names])))

    def _of_sampled_values(self) -> tuple[Integers, Arrays]:
        """Each sampled row's cell, which is 0 if it has no value; and sums by cell and stratum."""
        rows, engine, index = self.scored.rows, self.scored.table.engine, self._index
        values = rows.sample.values[index, rows.drawn]
        distinct, is_present = np.unique(values[~np.isnan(values)]), ~np.isnan(values)
        labels = rows.sample.labels.get(index)
        spelt = distinct if labels is None else np.array(labels, object)[distinct.astype(np.intp)]
        with engine.scratch():
            drawn = engine.upload({"value": spelt, "cell": np.arange(1, len(distinct) + 1)})
            statement = engine.sql(
                "all_rows/key_sums_of_sample",
                drawn=drawn,
                sums=comma_list(self._names),
                **self._where,
            )
            found = engine.arrays(statement)
        return (1 + distinct.searchsorted(values)) * is_present, found


def sum_keys(scored: Scored, indices: Sequence[int]) -> Iterator[tuple[int, KeySums]]:
    """Of some inputs."""
    engine, inputs, strata = scored.table.engine, scored.rows.sample.inputs, _strata(scored)
    figures = {name: each.sql for name, each in _figures(scored).items()}
    # Each sum slows the scan, and those without any column follow from that of the sizes.
    pairs = zip(scored.null, scored.levels, strict=True)
    implied = {null.sql: f"sum(weight * f0) * {of_period(levels)}" for null, levels in pairs}
    sums = {name: implied.get(sql, f"sum(weight * {name})") for name, sql in figures.items()}
    for some in chunks(indices, SETS_PER_SCAN):
        keys = {f"k{which}": inputs[index].value for which, index in enumerate(some)}
        is_stratified = len(strata.sources) > 1
        statement = engine.sql(
            "all_rows/key_sums",
            rows=scored.query(keys | {"part": strata.sql}, figures),
            stratum="part" if is_stratified else 0,
            sums=aliased(sums),
            **grouping_sets([[key] for key in keys], ["part", "period"] * is_stratified),
        )
        table = engine.materialize(statement)
        for which, index in enumerate(some):
            yield index, KeySums(scored, strata, table, which, index)


def _figures(scored: Scored) -> dict[str, Figure]:
    """In the order of `Sums`."""
    size = Figure("size", scored.size.values)
    figures = size, *scored.observed, *scored.expected, *scored.null
    return {f"f{at}": each for at, each in enumerate(figures)}


def _strata(scored: Scored) -> _Strata:
    """A row learns from other folds of groups, and from earlier periods that are not held out."""
    rows, periods = scored.rows, scored.periods
    groups = by_group(scored.table.engine, rows, _FOLDS_IN_TIME if rows.by_time else FOLDS)
    earlier = np.tri(periods.number, k=-1) * ~rows.is_later if rows.by_time else np.ones((1, 1))
    others = 1 - np.eye(groups.number) if rows.groups is not None else np.ones((1, 1))
    return _Strata(
        f"({periods.sql}) * {groups.number} + ({groups.sql})",
        periods.of_sample * groups.number + groups.of_sample,
        np.kron(earlier, others),
    )


def _rounded(sums: Floats) -> Floats:
    """To 24 bits, since threads add doubles in any order."""
    mantissas, exponents = np.frexp(sums)
    return np.asarray(np.ldexp(mantissas.astype(np.float32).astype(float), exponents))
