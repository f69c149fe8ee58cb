"""Makes a view, a table or a file of a stored run's columns."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import is_database, open_database, open_memory
from sqlfs.engines.duckdb.frames import carry_over
from sqlfs.engines.duckdb.init_file import initialised
from sqlfs.engines.duckdb.lineage import mentions, patterns_and_folders, with_definitions
from sqlfs.engines.duckdb.sources import as_subquery, find_table, stored_tables
from sqlfs.engines.table import Column, Family, Table, unused_name
from sqlfs.engines.templates import aliased
from sqlfs.errors import EngineError, OptionError, SourceError, named
from sqlfs.options import ApplyOptions, ReadOptions
from sqlfs.progress import FINISHED
from sqlfs.results import FeatureResult
from sqlfs.results.schema import OWN_NAMES
from sqlfs.sources.files.listing import PARQUET_SUFFIXES, covers, is_pattern, would_include
from sqlfs.sources.opening import read_data_file
from sqlfs.sources.source import MEMORY
from sqlfs.store.names import require_free_name, tables_in
from sqlfs.store.outputs import output_path, written_whole
from sqlfs.store.parquet import write_parquet
from sqlfs.store.prediction import Prediction
from sqlfs.store.reading import Reader
from sqlfs.store.store import Store

_DATE_PARTS = {"hour": "hour", "weekday": "isodow", "month": "month"}


@dataclass(frozen=True)
class Applied:
    run_id: int | None
    kind: str
    """`view`, `table` or `file`."""
    name: str
    columns: list[str]
    """The carried columns, the selected ones, their parts, the target, then the predictions."""
    rows: int | None
    """None for a view, which is not read."""
    warnings: list[str]


@dataclass(frozen=True)
class _Selected:
    """A run's columns in its source as that is today, or in another table."""

    engine: DuckDBEngine
    relation: str
    columns: dict[str, str]
    """The SQL for each name."""
    sources: list[str]
    """SQL for what must never be replaced: the relation, and the run's own rows."""
    prediction: Prediction | None = None
    added: dict[str, str] = field(default_factory=dict)
    """The prediction's outputs, by name."""
    warnings: list[str] = field(default_factory=list)
    copy: str | None = None
    """A work table that holds them already."""

    @property
    def query(self) -> str:
        if self.copy:
            return f"select * from {self.copy}"
        if self.prediction:
            return self.prediction.query(self.relation, self.columns, self.added)
        quoted = {self.engine.quote(name): sql for name, sql in self.columns.items()}
        return f"select {aliased(quoted)} from {self.relation}"


def apply_run(store: Store, options: ApplyOptions) -> Applied:
    result = store.load(options.run, ("select", "rank"))
    if not isinstance(result, FeatureResult):
        raise OptionError(
            f"Run {options.run} is a {result.command} run, which has no one selection. "
            f"Name a select or rank run, or drop {named('run')}."
        )
    if options.predict and result.model is None:
        raise OptionError(
            f"Run {result.run_id} has no model to predict with: it ranked by merit, had no usable "
            "column, or was stored before sqlfs 0.3. Run `sqlfs select` again."
        )
    if options.on is None:
        _require_reachable(result, options)
    with _reopen(store.engine, result, options) as engine:
        selected = _select(engine, result, options)
        warnings, rows = _doubts(result) + selected.warnings, None
        store.engine.censor = engine.censor  # It reports the source's errors while it copies.
        if options.output is not None:
            kind, name = "file", os.fspath(options.output)
            rows = _write_file(selected, output_path(name), result, options)
        else:
            kind = "table" if options.view is None else "view"
            own_name = options.view or options.into or ""
            name = own_name if options.schema is None else f"{options.schema}.{own_name}"
            rows = _create(store.engine, selected, kind, own_name, options)
            warnings += _named_databases(selected) if kind == "view" else []
    return Applied(result.run_id, kind, name, [*selected.columns, *selected.added], rows, warnings)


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


def _doubts(result: FeatureResult) -> list[str]:
    doubts = []
    if not result.selected:
        doubts.append(f"Run {result.run_id} selected no column, so there is only the target.")
    if result.stopped != FINISHED:
        doubts.append(f"Run {result.run_id} stopped early ({result.stopped}).")
    return doubts


@contextmanager
def _reopen(
    engine: DuckDBEngine, result: FeatureResult, options: ApplyOptions
) -> Iterator[DuckDBEngine]:
    origin, path = result.origin, Path(result.origin.source)
    if origin.source_kind == "this database" or options.on is not None:
        yield engine
    elif origin.source != MEMORY and not (path.exists() or is_pattern(path)):
        raise SourceError(
            f"Run {result.run_id} read {path}, which is no longer there. "
            "Put it back, or select again from where it is now."
        )
    elif origin.source_kind == "file":
        yield engine
    else:
        other = open_memory() if origin.source == MEMORY else open_database(path, write=False)
        with other:
            yield other


def _select(engine: DuckDBEngine, result: FeatureResult, options: ApplyOptions) -> _Selected:
    def find() -> _Selected:
        origin, sources = result.origin, []
        if options.on is None:
            table = _find_rows(engine, result)
        else:
            table = engine.describe(find_table(engine, options.on, OWN_NAMES, "on").sql(engine))
            if origin.source_kind == "this database":
                sources = [origin.source_table or origin.source_query or ""]
        columns = _pick(table, result, options)
        selected = _Selected(engine, table.relation, columns, [table.relation, *sources])
        if options.predict and result.model:
            reader = Reader(engine, table, result, result.model)
            return _predicting(selected, Prediction(engine, result.model, reader), reader.warnings)
        return selected

    with initialised(engine, options.init) as uses_another:
        if uses_another and result.origin.source_query and options.on is None:
            if options.view is not None:
                raise OptionError(
                    f"The run's query relies on the USE in {options.init}, which a view would not "
                    f"follow. Copy the rows with {named('into')}."
                )
            selected = find()
            return replace(selected, copy=engine.materialize(selected.query))
    return find()


def _predicting(selected: _Selected, prediction: Prediction, warnings: list[str]) -> _Selected:
    added: dict[str, str] = {}
    for wanted, sql in prediction.outputs:
        added[name := unused_name(wanted, [*selected.columns, *added])] = sql
        if name != wanted:
            warnings = [*warnings, f"The name {wanted!r} is taken, so the model's is {name!r}."]
    return replace(selected, prediction=prediction, added=added, warnings=warnings)


def _find_rows(engine: DuckDBEngine, result: FeatureResult) -> Table:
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


def _pick(table: Table, result: FeatureResult, options: ApplyOptions) -> dict[str, str]:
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
    has_target = any(each.name.casefold() == result.target.casefold() for each in table.columns)
    targets = [still_there(result.target)] if has_target or options.on is None else []
    last = {each.name: each.sql for each in targets}
    picked = {each.name: each.sql for each in [*carried, *features] if each not in targets}
    for feature in result.columns if options.parts else ():
        for part in feature.parts if feature.name in result.selected else ():
            name = unused_name(f"{feature.name}_{part}", [*picked, *last])
            # In UTC, as the selection took it, whatever time zone the reader's session has.
            date = still_there(feature.name)
            value = f"try_cast({date.sql} as timestamp)" if date.family is Family.TEXT else date.sql
            moment = f"make_timestamp(epoch_us({value}))"
            picked[name] = f"extract({_DATE_PARTS[part]} from {moment})"
    if not (picked or last or options.predict):
        raise OptionError(
            f"Run {result.run_id} selected no column, and {options.on} has no target."
        )
    return picked | last


def _create(
    engine: DuckDBEngine, selected: _Selected, kind: str, name: str, options: ApplyOptions
) -> int | None:
    """Makes the view or table, and returns the rows of a table."""
    schema, as_view = options.schema, kind == "view"
    option = named("view" if as_view else "into")
    if selected.engine is engine:
        selected = _apart_from(selected, name, schema, option, as_view=as_view)
    require_free_name(engine, name, option, replace=options.replace, as_view=as_view, schema=schema)
    query = (
        selected.query if as_view else carry_over(selected.engine, f"({selected.query})", engine)
    )
    path = engine.quote(name)
    with engine.transaction():
        if schema is not None:
            # With the database's name, since a schema may be named as the file is.
            [(catalog,)] = engine.rows("select current_database()")
            place = f"{engine.quote(catalog)}.{engine.quote(schema)}"
            engine.rows(f"create schema if not exists {place}")
            path = f"{place}.{path}"
        engine.rows(f"create {'or replace ' * options.replace}{kind} {path} as {query}")
    return None if as_view else engine.count(path)


def _apart_from(
    selected: _Selected, name: str, schema: str | None, option: str, *, as_view: bool
) -> _Selected:
    """The same rows, such that the new view or table neither replaces nor hides their source."""
    engine, relation = selected.engine, selected.relation
    neighbours = tables_in(engine, schema)
    taken = [each for each in neighbours if each.name.lower() == name.lower()]
    stored = {each.sql(engine): each for each in stored_tables(engine)}
    source = stored.get(relation)

    def is_source(sql: str) -> bool:
        if sql in stored and not stored[sql].is_view:
            return stored[sql] in taken
        return bool(taken) and mentions(with_definitions(engine, sql), name)

    if any(map(is_source, selected.sources)):
        raise OptionError(
            f"The run's rows come from {name!r}, which is never replaced. "
            f"Choose another name with {option}."
        )
    # A view looks a name up in its own schema first.
    if not as_view or schema is None or any(each.in_current_schema for each in neighbours):
        return selected
    if source and source.in_current_database:
        in_its_schema = f"{engine.quote(source.schema)}.{engine.quote(source.name)}"
        return replace(selected, relation=in_its_schema)
    for hiding in [name, *(each.name for each in neighbours)]:
        if mentions(relation, hiding):
            raise OptionError(
                f"The run's query names {hiding!r}, which in the schema {schema!r} would mean "
                f"another table. Choose another {named('schema')} or name, or use {named('into')}."
            )
    return selected


def _named_databases(selected: _Selected) -> list[str]:
    tables = stored_tables(selected.engine)
    return [
        f"The run's source names the database {catalog!r}, so the view works only where a "
        f"database has that name. {named('into')} makes a copy that works anywhere."
        for catalog in sorted({table.catalog for table in tables})
        if mentions(selected.relation, catalog, followed_by=r'"?\.')
        and not any(catalog in (table.name, table.schema) for table in tables)
    ]


def _write_file(
    selected: _Selected, path: Path, result: FeatureResult, options: ApplyOptions
) -> int:
    engine, origin, option = selected.engine, result.origin, named("output")
    if path.suffix.lower() not in PARQUET_SUFFIXES or is_database(path):
        raise OptionError(f"{option} writes Parquet, which {path} is not. Name a FILE.parquet.")
    is_source = origin.source_kind == "file" and would_include(Path(origin.source), path)
    if origin.source_kind != "file" or options.on is not None:
        sql = with_definitions(engine, "\n".join(selected.sources))
        is_source |= path.exists() and mentions(sql, path.name)
        is_source |= any(covers(each, path) for each in patterns_and_folders(sql))
    if is_source:
        raise OptionError(
            f"{path} is, or is in, the source of the run, which is never changed. "
            f"Choose another name with {option}."
        )
    if path.exists() and not options.replace:
        raise OptionError(
            f"The file {path} already exists. Choose another name with {option}, "
            f"or pass {named('replace', True)}."
        )
    with written_whole(path) as draft:
        write_parquet(engine, f"({selected.query})", draft)
        return engine.count(f"read_parquet({engine.literal(glob.escape(str(draft)))})")
