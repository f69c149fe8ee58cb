"""Reads a table's columns as a run read its own, in standard SQL, or says why that cannot be."""

import math
from collections.abc import Collection
from dataclasses import replace

from sqlfs.engines.duckdb.engine import DuckDBEngine, family_of
from sqlfs.engines.standard import StandardSQL
from sqlfs.engines.table import Column, Family, Table
from sqlfs.errors import DataError, named
from sqlfs.preparation.sample.inputs import _MAX_SECONDS, HOUR, MONTH, WEEKDAY
from sqlfs.results import FeatureResult
from sqlfs.results.model import Axis, Model
from sqlfs.store.reading import Reader

_NUMBERS = (Family.INTEGER, Family.DECIMAL, Family.FLOAT, Family.BOOLEAN)
_SECONDS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


class StandardReader(Reader):
    """`engine` only converts the model's labels. No row of the table is read."""

    dialect: StandardSQL

    def __init__(
        self,
        engine: DuckDBEngine,
        table: Table,
        result: FeatureResult,
        model: Model,
        dialect: StandardSQL,
    ) -> None:
        super().__init__(engine, table, result, model)
        self.dialect = dialect
        lookups = (replace(own, axes=(*map(self._by_value, own.axes),)) for own in model.lookups)
        self.model = replace(model, lookups=tuple(lookups))

    def inputs(self, name: str, parts: Collection[str | None]) -> dict[str | None, str]:
        column, was = self._column(name)
        if name in self._nominal and self._is_spelt_alike(name):
            return {None: self.dialect.text_of(column.sql)}
        if _is_moment(was):
            if HOUR in parts and column.sql_type == "DATE":
                self.warnings.append(
                    f"{name!r} is DATE here, so its values count as midnight, though the model "
                    "uses the hour."
                )
            return self.of_moment(name)
        now = column.sql_type
        # Only the text of a FLOAT tells that its 0.1 is a DOUBLE's 0.1.
        is_coarser = now == "FLOAT" and was != now and family_of(was) is not Family.INTEGER
        was_number = family_of(was) in _NUMBERS or (
            family_of(was) is Family.TEXT and name not in self._nominal
        )
        if column.family not in _NUMBERS or not was_number or is_coarser:
            raise _unreadable(column, was)
        number = column.sql
        if column.family is Family.BOOLEAN:
            number = f"cast({number} as integer)"
        if was == "FLOAT" and now != was:
            number = f"cast({number} as real)"
        # Any type may hold NaN on the engine that runs the query.
        return {None: f"nullif({self.dialect.as_double(number)}, {self.dialect.double(math.nan)})"}

    def of_moment(self, name: str) -> dict[str | None, str]:
        """Its seconds since 1970, under None, and its parts."""
        dialect, (column, was) = self.dialect, self._column(name)
        if not _is_moment(column.sql_type):
            raise _unreadable(column, was)
        moment = column.sql
        year = dialect.as_double(f"extract(year from {moment})")
        days = dialect.sql("apply/days", year=year, moment=moment)
        guard = ""
        if "ZONE" in column.sql_type or "TZ" in column.sql_type:
            guard = " + " + dialect.sql("apply/in_utc")
            self.warnings.append(f"{name!r} has a time zone, so run the query in that of UTC.")
        seconds, hour = f"{days} * 86400", "0"
        if "DATE" not in (was, column.sql_type):
            # Not every extract() gives a second's fraction. A million times it is whole seconds.
            fraction = f"({moment} - date_trunc('second', {moment})) * 1000000"
            whole = f"{seconds} + {_in_seconds(moment, 'hour', 'minute', 'second')}"
            seconds = f"(({whole}) * 1000000 + {_in_seconds(fraction, *_SECONDS)}) / 1000000"
            hour = f"extract(hour from {moment})"
        parts = {
            HOUR: hour,
            WEEKDAY: f"(cast({days} as bigint) % 7 + 10) % 7",
            MONTH: f"extract(month from {moment})",
        }
        is_finite, infinity = f"extract(doy from {moment}) is not null", dialect.double(math.inf)
        value = (
            f"case when {is_finite} then {seconds}{guard} "
            f"when {moment} > date '1970-01-01' then {infinity} "
            f"when {moment} is not null then -{infinity} end"
        )
        has_parts = f"{is_finite} and abs({days}) * 86400 < {_MAX_SECONDS}"
        return {None: value} | {
            part: f"case when {has_parts} then {dialect.as_double(f'({sql}{guard})')} end"
            for part, sql in parts.items()
        }

    def _needs_respelling(self, name: str) -> bool:
        return False

    def _is_spelt_alike(self, name: str) -> bool:
        """Whether every engine writes the column's values as the model's labels are written."""
        column, was = self._column(name)
        if column.family is Family.TEXT:
            return family_of(was) is Family.TEXT and (was == "UUID") == (column.sql_type == "UUID")
        return column.family is family_of(was) and column.family in (Family.INTEGER, Family.BOOLEAN)

    def _by_value(self, axis: Axis) -> Axis:
        """With numbers for the labels of floats and times, which each engine spells its own way."""
        if not axis.has_text or self._is_spelt_alike(axis.name):
            return axis
        engine, (column, was) = self.engine, self._column(axis.name)
        if family_of(was) is Family.TEXT:
            raise _unreadable(column, was)
        bins, labels = axis.as_arrays()
        number = engine.as_number(Column("", f"try_cast(label as {was})", was, family_of(was)))
        with engine.scratch():
            listed = engine.upload({"bin": bins, "label": labels})
            rows = engine.rows(engine.select(f"bin, cast({number} as double)", listed))
        found: dict[int, float | None] = dict(rows)
        if len({*found.values()} - {None}) < len(found):
            raise _unreadable(column, was)
        return replace(axis, values=tuple(map(found.get, range(axis.size - 1))))


def _is_moment(sql_type: str) -> bool:
    return family_of(sql_type) is Family.TEMPORAL and sql_type.startswith(("DATE", "TIMESTAMP"))


def _in_seconds(time: str, *units: str) -> str:
    return " + ".join(f"floor(extract({unit} from {time})) * {_SECONDS[unit]}" for unit in units)


def _unreadable(column: Column, was: str) -> DataError:
    if was == column.sql_type or (family_of(was) is Family.TEMPORAL and not _is_moment(was)):
        what = "numbers written as text" if column.family is Family.TEXT else f"the type {was}"
        why = f"Standard SQL cannot read {column.name!r}, which has {what}"
        remedy = "Convert it to plain numbers in a view, and select on that"
    else:
        why = (
            f"{column.name!r} was {was} in the run, and is {column.sql_type} here, which standard "
            "SQL cannot read as that"
        )
        remedy = f"Convert it in a view, and name that with {named('on')}"
    return DataError(f"{why}. {remedy}, or use {named('view')} in place of {named('sql')}.")
