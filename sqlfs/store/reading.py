"""Reads a table's columns as a run read its own, also where their types differ from the run's."""

import math
from collections.abc import Collection
from functools import cached_property
from itertools import chain

import numpy as np

from sqlfs.engines.dialect import Dialect
from sqlfs.engines.duckdb import lists
from sqlfs.engines.duckdb.engine import DuckDBEngine, duckdb_type, family_of
from sqlfs.engines.table import Column, Family, Table
from sqlfs.engines.templates import comma_list
from sqlfs.errors import DataError
from sqlfs.measures.points import KEY, RelationOf, inputs_read, points_query
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import NOMINAL, NUMERIC, Profile
from sqlfs.preparation.sample.inputs import HOUR, calendar_parts
from sqlfs.preparation.texts import Writing, read_as_run
from sqlfs.results import FeatureResult
from sqlfs.results.features import SKIPPED
from sqlfs.results.model import Model


class Reader:
    def __init__(
        self, engine: DuckDBEngine, table: Table, result: FeatureResult, model: Model
    ) -> None:
        self.engine, self.model, self._table, self._types = engine, model, table, result.sql_types
        self.dialect: Dialect = engine
        """That of the SQL which it gives."""
        # That release fitted its models on DuckDB to intervals with years of 365.25 days.
        self._has_long_years = result.version == "0.3.0"
        self._rows = LabelledRows(engine, table.relation)
        axes = [axis for lookup in model.lookups for axis in lookup.axes]
        self._text_axes = [axis for axis in axes if axis.has_text]
        usable = (each for each in result.columns if each.status != SKIPPED)
        self._nominal = {each.name for each in usable if each.kind == NOMINAL}
        # Listed values say best how a column was read: a key of integers has numbers.
        self._nominal -= {axis.name for axis in axes if axis.values not in (None, (), (None,))}
        self._nominal |= {axis.name for axis in self._text_axes}
        self._aliases = {key: f"v{at}" for at, key in enumerate(inputs_read(model))}
        self._references, self._effects = result.references, result.bin_effects
        self.warnings: list[str] = []

    @cached_property
    def values(self) -> dict[str, str]:
        """By alias, the SQL of each input that the model reads."""
        parts: dict[str, list[str | None]] = {}
        for name, part in self._aliases:
            parts.setdefault(name, []).append(part)
        inputs = {name: self.inputs(name, own) for name, own in parts.items()}
        return {alias: inputs[name][part] for (name, part), alias in self._aliases.items()}

    def summed(self, rows: str, relation_of: RelationOf, *, with_lists: bool = False) -> str:
        """The `points_query` of a query that has the `values`."""
        engine, aliases = self.dialect, self._aliases
        for (name, _), alias in aliases.items():
            rows = self._respelt(rows, name, alias, relation_of)
        return points_query(engine, self.model, rows, aliases, relation_of, with_lists=with_lists)

    def inputs(self, name: str, parts: Collection[str | None]) -> dict[str | None, str]:
        """SQL for a column's value, under None, and for a date's parts. The model reads `parts`.

        A label is yet to be respelt, which `summed` does.
        """
        if name in self._nominal:
            return {None: self._as_label(name)}
        column, was = self._column(name)
        own = (Writing(r.decimal_mark, r.unit) for r in self._references if r.name == name)
        run = next(own, Writing())
        run.require_same(name, column.sign)
        # calendar_parts leaves out what a short range of dates lacks, so claim an endless one.
        profile = Profile(self._as_ordered(column, was), NUMERIC, high=math.inf)
        if column.family is profile.column.family is Family.TEXT:
            profile = Profile(self._from_text(column, name, run), NUMERIC, may_hold_nan=False)
        value = profile.as_double(self._rows)
        if was != column.sql_type:
            value = f"cast(try_cast({value} as float) as double)" if was == "FLOAT" else value
            self._check(column, was, value, "missing")
            if HOUR in parts:
                is_day = f"{value} is not null and not contains({self.engine.as_text(column)}, ':')"
                timed = f"case when not ({is_day}) then {column.sql} end"
                self._check(column, was, timed, "midnight, though the model uses the hour")
        return {None: value} | {part: sql for part, _, sql in calendar_parts(self._rows, profile)}

    def _from_text(self, column: Column, name: str, run: Writing) -> Column:
        bins = (each for each in self._effects if each.name == name)
        ends = [end for each in bins for end in (each.low, each.high) if end is not None] or [0]
        span = min(ends), max(ends)
        sql, doubts = read_as_run(self._rows, name, self.engine.as_text(column), run, span)
        self.warnings += doubts
        return Column(name, sql, "DOUBLE", Family.FLOAT)

    def _as_ordered(self, column: Column, was: str) -> Column:
        """As a number or a time. Going through text keeps dates, and a FLOAT's 0.1, as written."""
        is_exact = column.family in (Family.INTEGER, Family.BOOLEAN, Family.DECIMAL)
        if family_of(was) is Family.TEMPORAL:
            time = as_time(self.engine, column, was)
            if self._has_long_years and self._types.get(column.name) == "INTERVAL":
                return Column(column.name, f"epoch({time.sql})", "DOUBLE", Family.FLOAT)
            return time
        if was == column.sql_type or is_exact:
            return column
        return _text_column(f"cast({column.sql} as varchar)")

    def _column(self, name: str) -> tuple[Column, str]:
        """With the type that it had in the run."""
        column = self._table.column(name, "apply")
        return column, duckdb_type(self._types.get(name, column.sql_type))

    def _as_label(self, name: str) -> str:
        engine, (column, was) = self.engine, self._column(name)
        text = engine.as_text(column)
        if was != column.sql_type and self._needs_respelling(name):
            with engine.scratch():
                rows = engine.select(f"{text} as v", self._table.relation)
                rows = self._respelt(rows, name, "v", engine.upload)
                counts = engine.select("count(v), count(*) filter (v_is_label)", f"({rows})")
                self._judge(column, was, counts, "other values")
        return text

    def _needs_respelling(self, name: str) -> bool:
        column, was = self._column(name)
        now = column.sql_type
        # Engines and time zones spell one float or time in several ways.
        is_spelt_alike = was == now and column.family not in (Family.FLOAT, Family.TEMPORAL)
        if is_spelt_alike or (_is_free_text(was) and _is_free_text(now)):
            return False
        return any(axis.name == name for axis in self._text_axes)

    def _respelt(self, rows: str, name: str, alias: str, relation_of: RelationOf) -> str:
        """A query whose column `alias` is an input, with any labels spelt as the model's are."""
        if not self._needs_respelling(name):
            return rows
        column, was = self._column(name)
        own = (axis.as_arrays()[1] for axis in self._text_axes if axis.name == name)
        labels = np.array([*dict.fromkeys(chain.from_iterable(own))], object)
        engine, now = self.engine, column.sql_type
        shared = {"rows": rows, "text": alias, "meaning": self._meaning(alias, was, now)}
        of_label = self._meaning(KEY, was, now)
        if len(labels) > lists.MAX_LISTED:
            joined = relation_of({KEY: labels})
            return engine.sql("apply/respelt", **shared, labels=joined, label_meaning=of_label)
        labels.sort()
        with engine.scratch():
            listed = engine.upload({"place": np.arange(len(labels)), KEY: labels})
            query = engine.sql("apply/meanings", meaning=of_label, labels=listed)
            [(meanings, sql_type)] = engine.rows(query)
        spelt = comma_list("null" if each is None else engine.literal(each) for each in meanings)
        return engine.sql(
            "apply/respelt_in_order",
            **shared,
            position=lists.position(engine, alias, labels),
            labels=lists.as_list(engine, labels),
            meanings=f"cast([{spelt}] as {sql_type}[])",
        )

    def _meaning(self, text: str, was: str, now: str) -> str:
        """What a label spells, in the run's type or, if that was text, in the column's."""
        sql_type = _kind_of_time(now) if _is_free_text(was) else was
        if family_of(sql_type) is Family.TEMPORAL:
            return self.engine.as_seconds(as_time(self.engine, _text_column(text), sql_type))
        if sql_type == "UUID" or was == now:
            return f"try_cast({text} as {sql_type})"
        return self.engine.sql("apply/meaning", text=text)

    def _check(self, column: Column, was: str, value: str, otherwise: str) -> None:
        counted = f"count({self.engine.as_text(column)}), count({value})"
        self._judge(column, was, self.engine.select(counted, self._table.relation), otherwise)

    def _judge(self, column: Column, was: str, counts: str, otherwise: str) -> None:
        """A change of type must not quietly cost a column its values."""
        [(present, read)] = self.engine.rows(counts)
        found = (
            f"{column.name!r} was {was} in the run, and is {column.sql_type} here, where "
            f"{present - read:,} of its {present:,} values"
        )
        if present and not read and otherwise == "missing":
            raise DataError(f"{found} cannot be read as that. Convert it in a view.")
        if read < present:
            self.warnings.append(f"{found} count as {otherwise}.")


def as_time(engine: DuckDBEngine, column: Column, sql_type: str) -> Column:
    """A column as the values of a temporal type, in UTC; NULL where it holds none."""
    kind, text = _kind_of_time(sql_type), engine.as_text(column)
    if _kind_of_time(column.sql_type) == kind and sql_type != "DATE":
        sql = column.sql
    elif kind == "TIMESTAMP":
        sql = column.sql if column.sql_type == "DATE" else engine.sql("apply/instant", text=text)
    else:
        # A bare number has no unit, though DuckDB would take it for seconds.
        sql = f"case when try_cast({text} as double) is null then try_cast({text} as {kind}) end"
    sql = f"cast({sql} as date)" if sql_type == "DATE" else sql
    return Column(column.name, sql, kind, Family.TEMPORAL)


def _kind_of_time(sql_type: str) -> str:
    """TIMESTAMP, TIME or INTERVAL. Any other type is its own kind."""
    if family_of(sql_type) is not Family.TEMPORAL:
        return sql_type
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return "TIMESTAMP"
    return "TIME" if sql_type.startswith("TIME") else "INTERVAL"


def _is_free_text(sql_type: str) -> bool:
    return family_of(sql_type) is Family.TEXT and sql_type != "UUID"


def _text_column(sql: str) -> Column:
    return Column("", sql, "VARCHAR", Family.TEXT)
