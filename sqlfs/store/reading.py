"""Reads a table's columns as a run read its own, also where their types differ from the run's."""

import math
from collections import defaultdict
from dataclasses import replace

from sqlfs.engines.duckdb.engine import DuckDBEngine, family_of
from sqlfs.engines.table import Column, Family, Table
from sqlfs.engines.templates import comma_list
from sqlfs.errors import DataError
from sqlfs.preparation.labelled import LabelledRows
from sqlfs.preparation.profile import NOMINAL, NUMERIC, Profile
from sqlfs.preparation.sample.inputs import calendar_parts
from sqlfs.results import FeatureResult
from sqlfs.results.model import Model


class Reader:
    def __init__(
        self, engine: DuckDBEngine, table: Table, result: FeatureResult, model: Model
    ) -> None:
        self.engine, self.model, self._table, self._types = engine, model, table, result.sql_types
        self._rows = LabelledRows(engine, table.relation)
        self._labels: dict[str, set[str]] = defaultdict(set)
        """By nominal column, the values that have a bin."""
        self._labels |= {each.name: set() for each in result.columns if each.kind == NOMINAL}
        for axis in (axis for lookup in model.lookups for axis in lookup.axes):
            if labels := {value for value in axis.values or () if isinstance(value, str)}:
                self._labels[axis.name] |= labels
        self.warnings: list[str] = []

    def inputs(self, name: str) -> dict[str | None, str]:
        """SQL for a column's value, under None, and for a date's parts."""
        column = self._table.column(name, "apply")
        was = self._types.get(name, column.sql_type)
        if name in self._labels:
            return {None: self._as_label(column, was, sorted(self._labels[name]))}
        # calendar_parts leaves out what a short range of dates lacks, so claim an endless one.
        profile = Profile(self._as_ordered(column, was), NUMERIC, high=math.inf)
        value = profile.as_double(self._rows)
        if was != column.sql_type:
            value = f"cast(try_cast({value} as float) as double)" if was == "FLOAT" else value
            self._check(column, was, value, "missing")
        return {None: value} | {part: sql for part, _, sql in calendar_parts(self._rows, profile)}

    def _as_ordered(self, column: Column, was: str) -> Column:
        """As a number or a time. Going through text keeps dates, and a FLOAT's 0.1, as written."""
        is_exact = column.family in (Family.INTEGER, Family.BOOLEAN, Family.DECIMAL)
        text = f"cast({column.sql} as varchar)"
        if family_of(was) is Family.TEMPORAL:
            kind = _kind_of_time(was)
            is_alike = column.family is Family.TEMPORAL and _kind_of_time(column.sql_type) == kind
            sql = column.sql if is_alike else f"try_cast({text} as {kind})"
            return Column(column.name, sql, kind, Family.TEMPORAL)
        if was == column.sql_type or is_exact:
            return column
        return replace(column, sql=text, family=Family.TEXT)

    def _as_label(self, column: Column, was: str, labels: list[str]) -> str:
        engine, text = self.engine, self.engine.as_text(column)
        if was == column.sql_type or family_of(was) is column.family is Family.TEXT or not labels:
            return text
        listed = f"[{comma_list(map(engine.literal, labels))}]"
        of_text, of_label = (engine.sql("apply/meaning", text=each) for each in (text, "label"))
        meanings = f"list_transform({listed}, lambda label: {of_label})"
        label = engine.sql(
            "apply/respelt", text=text, labels=listed, meaning=of_text, meanings=meanings
        )
        self._check(column, was, label, "other values")
        return f'(coalesce({label}, {text}) collate "binary")'

    def _check(self, column: Column, was: str, value: str, otherwise: str) -> None:
        """A change of type must not quietly cost a column its values."""
        engine, counted = self.engine, f"count({self.engine.as_text(column)}), count({value})"
        [(present, read)] = engine.rows(f"select {counted} from {self._table.relation}")
        found = (
            f"{column.name!r} was {was} in the run, and is {column.sql_type} here, where "
            f"{present - read:,} of its {present:,} values"
        )
        if present and not read and otherwise == "missing":
            raise DataError(f"{found} cannot be read as that. Convert it in a view.")
        if read < present:
            self.warnings.append(f"{found} count as {otherwise}.")


def _kind_of_time(sql_type: str) -> str:
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return "TIMESTAMP"
    return "TIME" if sql_type.startswith("TIME") else "INTERVAL"
