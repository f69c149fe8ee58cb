"""Finds a stored run's columns in its source as that is today, or in another table."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import open_database, open_memory
from sqlfs.engines.duckdb.init_file import initialised
from sqlfs.engines.duckdb.sources import as_subquery, find_table
from sqlfs.engines.table import Column, Table, unused_name
from sqlfs.engines.templates import aliased
from sqlfs.errors import EngineError, OptionError, SourceError, named
from sqlfs.measures.points import RelationOf
from sqlfs.options import ApplyOptions, ReadOptions
from sqlfs.results import FeatureResult
from sqlfs.sources.files.listing import is_pattern
from sqlfs.sources.opening import read_data_file
from sqlfs.sources.source import MEMORY
from sqlfs.store.prediction import Prediction
from sqlfs.store.reading import Reader, as_time

_DATE_PARTS = {"hour": "hour", "weekday": "isodow", "month": "month"}


@dataclass(frozen=True)
class Selected:
    engine: DuckDBEngine
    relation: str
    columns: dict[str, str]
    """The SQL for each name."""
    sources: list[str]
    """SQL for what must never be replaced: the relation, and the run's own rows."""
    prediction: Prediction | None
    copy: str | None = None
    """A work table that holds the query's rows already."""

    def query(self) -> str:
        """For the rows in the source's order. It may read work tables."""
        if self.copy:
            return f"select * from {self.copy}"
        return self._query(self.engine.upload, in_order=True)

    def view_query(self, relation_of: RelationOf) -> str:
        # To number and sort the rows, a view would have to read them all for any query.
        return self._query(relation_of, in_order=False)

    def _query(self, relation_of: RelationOf, *, in_order: bool) -> str:
        if prediction := self.prediction:
            return prediction.query(self.relation, self.columns, relation_of, in_order=in_order)
        quoted = {self.engine.quote(name): sql for name, sql in self.columns.items()}
        return f"select {aliased(quoted)} from {self.relation}"


def reopen(
    own: DuckDBEngine, result: FeatureResult, options: ApplyOptions
) -> AbstractContextManager[DuckDBEngine]:
    """An engine that reaches the rows. `own` is that of the database which stores the run."""
    origin, path = result.origin, Path(result.origin.source)
    if options.on is not None:
        return nullcontext(own)
    _require_reachable(result, options)
    if origin.source_kind == "this database":
        return nullcontext(own)
    if origin.source == MEMORY:
        return open_memory()
    if not (path.exists() or is_pattern(path)):
        raise SourceError(
            f"Run {result.run_id} read {path}, which is no longer there. "
            "Put it back, or select again from where it is now."
        )
    return nullcontext(own) if origin.source_kind == "file" else open_database(path, write=False)


def _require_reachable(result: FeatureResult, options: ApplyOptions) -> None:
    origin = result.origin
    if origin.source_kind == "memory":
        raise SourceError(
            f"Run {result.run_id} read a {origin.source} in memory, which cannot be opened again. "
            f"Name a table with {named('on')}, or take the names from `sqlfs show --quiet`, or "
            "from `.selected` in Python."
        )
    if origin.source_kind == "spark":
        raise SourceError(
            f"Run {result.run_id} read its rows through Spark ({origin.source}), where `apply` "
            "does not reach. Select the columns there: `sqlfs show --quiet` prints their names."
        )
    if options.view is not None and origin.source_kind != "this database":
        raise OptionError(
            f"Run {result.run_id} read {origin.source}, which a view in this database cannot "
            f"reach. Copy the rows with {named('into')} or {named('output')}, or name a table of "
            f"this database with {named('on')}."
        )
    if "init" in result.options and options.init is None:
        raise OptionError(
            f"Run {result.run_id} needed {named('init', result.options['init'])}. Pass it again."
        )


def find_selected(engine: DuckDBEngine, result: FeatureResult, options: ApplyOptions) -> Selected:
    with initialised(engine, options.init) as uses_another:
        if uses_another and result.origin.source_query and options.on is None:
            if options.view is not None:
                raise OptionError(
                    f"The run's query relies on the USE in {options.init}, which a view would not "
                    f"follow. Copy the rows with {named('into')}."
                )
            selected = _select(engine, result, options)
            return replace(selected, copy=engine.materialize(selected.query()))
    return _select(engine, result, options)


def _select(engine: DuckDBEngine, result: FeatureResult, options: ApplyOptions) -> Selected:
    origin, sources, prediction = result.origin, [], None
    if options.on is None:
        table = find_rows(engine, result)
    else:
        table = engine.describe(find_table(engine, options.on, "on").sql(engine))
        if origin.source_kind == "this database":
            sources = [origin.source_table or origin.source_query or ""]
    columns = pick(table, result, options, partial(_part_of, engine))
    if options.predict and result.model:
        reader = Reader(engine, table, result, result.model)
        prediction = Prediction(reader, result.task, exposure_of(reader, table, result), columns)
    return Selected(engine, table.relation, columns, [table.relation, *sources], prediction)


def exposure_of(reader: Reader, table: Table, result: FeatureResult) -> str | None:
    """SQL for what a count's rate is multiplied by; None if the table lacks that column."""
    name = result.options.get("exposure")
    if name is None:
        return "1"
    return reader.inputs(name, [None])[None] if _has(table, name) else None


def _has(table: Table, name: str) -> bool:
    return any(each.name.casefold() == name.casefold() for each in table.columns)


def find_rows(engine: DuckDBEngine, result: FeatureResult) -> Table:
    origin = result.origin
    if origin.source_kind == "file":
        told = ReadOptions.declared().keys() & result.options.keys()
        options = ReadOptions(**{name: result.options[name] for name in told})
        return read_data_file(engine, Path(origin.source), options, result.target).table
    try:
        return engine.describe(origin.source_table or as_subquery(origin.source_query or ""))
    except EngineError as error:
        raise SourceError(
            f"The source of run {result.run_id}, {origin.source_table or 'a query'}, can no longer "
            f"be read. Restore it, or select again. {str(error).splitlines()[0]}"
        ) from error


def _part_of(engine: DuckDBEngine, column: Column, part: str) -> str:
    # In UTC, as the selection took it, whatever time zone the reader's session has.
    value = as_time(engine, column, "TIMESTAMP").sql
    return f"extract({_DATE_PARTS[part]} from make_timestamp(epoch_us({value})))"


def pick(
    table: Table,
    result: FeatureResult,
    options: ApplyOptions,
    part_of: Callable[[Column, str], str],
) -> dict[str, str]:
    """By name, the SQL of the columns that come before any prediction."""

    def still_there(name: str) -> Column:
        try:
            return table.column(name, "apply")
        except OptionError as error:
            if options.on is not None:
                raise SourceError(
                    f"{options.on} has no column {name!r}, which run {result.run_id} selected. "
                    "Add it, if need be as NULL."
                ) from error
            raise SourceError(
                f"The source of run {result.run_id} no longer has the column {name!r}. "
                "Restore it, or select again."
            ) from error

    carried = [table.column(name, named("carry")) for name in options.carry]
    features = [*map(still_there, result.selected)]
    outcome = [*filter(None, map(result.options.get, ["exposure", "event"])), result.target]
    targets = [still_there(name) for name in outcome if options.on is None or _has(table, name)]
    last = {each.name: each.sql for each in targets}
    picked = {each.name: each.sql for each in [*carried, *features] if each not in targets}
    for feature in result.columns if options.parts else ():
        for part in feature.parts if feature.name in result.selected else ():
            name = unused_name(f"{feature.name}_{part}", [*picked, *last])
            picked[name] = part_of(still_there(feature.name), part)
    if not (picked or last or options.predict):
        raise OptionError(f"Run {result.run_id} selected nothing, and {options.on} has no target.")
    return picked | last
