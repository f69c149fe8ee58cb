"""Makes a view, a table or a file of a stored run's columns."""

import glob
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import is_database, open_database
from sqlfs.engines.duckdb.frames import carry_over
from sqlfs.engines.duckdb.lineage import mentions, mentions_file, with_definitions
from sqlfs.engines.duckdb.sources import as_subquery, stored_tables
from sqlfs.engines.table import Column, Table
from sqlfs.engines.templates import comma_list
from sqlfs.errors import EngineError, OptionError, SourceError, named
from sqlfs.options import ApplyOptions, ReadOptions
from sqlfs.progress import FINISHED
from sqlfs.results import FeatureResult
from sqlfs.sources.files.listing import PARQUET_SUFFIXES, is_pattern, would_include
from sqlfs.sources.opening import read_data_file
from sqlfs.store.names import require_free_name
from sqlfs.store.outputs import output_path, written_whole
from sqlfs.store.store import Store


@dataclass(frozen=True)
class Applied:
    run_id: int | None
    kind: str
    """`view`, `table` or `file`."""
    name: str
    columns: list[str]
    """The selected columns, then the target."""
    rows: int | None
    """None for a view, which is not read."""
    warnings: list[str]


@dataclass(frozen=True)
class _Selected:
    """A run's columns in its source as that is today."""

    engine: DuckDBEngine
    relation: str
    columns: list[Column]

    @property
    def query(self) -> str:
        return f"select {comma_list(column.sql for column in self.columns)} from {self.relation}"


def apply_run(store: Store, options: ApplyOptions) -> Applied:
    result = store.load(options.run, ("select", "rank"))
    if not isinstance(result, FeatureResult):
        raise OptionError(
            f"Run {options.run} is a {result.command} run, which has no one selection. "
            f"Name a select or rank run, or drop {named('run')}."
        )
    _require_reachable(result, as_view=options.view is not None)
    warnings, rows = _doubts(result), None
    with _reopen(store.engine, result) as selected:
        if options.view is not None:
            kind, name = "view", options.view
            warnings += _create_view(selected, name, options.replace)
        elif options.into is not None:
            kind, name = "table", options.into
            rows = _create_table(store.engine, selected, name, options.replace)
        else:
            kind, name = "file", os.fspath(options.output or "")
            rows = _write_parquet(selected, output_path(name), result, options.replace)
    return Applied(result.run_id, kind, name, [*result.selected, result.target], rows, warnings)


def _require_reachable(result: FeatureResult, *, as_view: bool) -> None:
    origin = result.origin
    if origin.source_kind == "memory":
        raise SourceError(
            f"Run {result.run_id} read a {origin.source} in memory, which cannot be opened again. "
            "Take the names from `sqlfs show --quiet`, or from `.selected` in Python."
        )
    if origin.source_kind == "spark":
        raise SourceError(
            f"Run {result.run_id} read its rows through Spark ({origin.source}), where `apply` "
            "does not reach. Select the columns there: `sqlfs show --quiet` prints their names."
        )
    if as_view and origin.source_kind != "this database":
        raise OptionError(
            f"Run {result.run_id} read {origin.source}, which a view in this database cannot "
            f"reach. Copy the rows with {named('into')} or {named('output')}."
        )


def _doubts(result: FeatureResult) -> list[str]:
    doubts = []
    if not result.selected:
        doubts.append(f"Run {result.run_id} selected no column, so there is only the target.")
    if result.stopped != FINISHED:
        doubts.append(f"Run {result.run_id} stopped early ({result.stopped}).")
    return doubts


@contextmanager
def _reopen(engine: DuckDBEngine, result: FeatureResult) -> Iterator[_Selected]:
    origin, path = result.origin, Path(result.origin.source)
    if origin.source_kind == "this database":
        yield _pick(engine, _find_rows(engine, result), result)
    elif not (path.exists() or is_pattern(path)):
        raise SourceError(
            f"Run {result.run_id} read {path}, which is no longer there. "
            "Put it back, or select again from where it is now."
        )
    elif origin.source_kind == "file":
        told = ReadOptions.declared().keys() & result.options.keys()
        options = ReadOptions(**{name: result.options[name] for name in told})
        yield _pick(engine, read_data_file(engine, path, options, result.target).table, result)
    else:
        with open_database(path, write=False) as other:
            yield _pick(other, _find_rows(other, result), result)


def _find_rows(engine: DuckDBEngine, result: FeatureResult) -> Table:
    origin = result.origin
    try:
        return engine.describe(origin.source_table or as_subquery(origin.source_query or ""))
    except EngineError as error:
        raise SourceError(
            f"The source of run {result.run_id}, {origin.source_table or 'a query'}, can no longer "
            f"be read. Restore it, or select again. {str(error).splitlines()[0]}"
        ) from error


def _pick(engine: DuckDBEngine, table: Table, result: FeatureResult) -> _Selected:
    columns = []
    for name in [*result.selected, result.target]:
        try:
            columns.append(table.column(name, "apply"))
        except OptionError as error:
            raise SourceError(
                f"The source of run {result.run_id} no longer has the column {name!r}. "
                "Restore it, or select again."
            ) from error
    return _Selected(engine, table.relation, columns)


def _require_free(
    engine: DuckDBEngine, selected: _Selected, name: str, replace: bool, *, as_view: bool
) -> None:
    option = named("view" if as_view else "into")
    taken = {table.name.lower() for table in stored_tables(engine)}
    if (
        selected.engine is engine
        and name.lower() in taken
        and mentions(with_definitions(engine, selected.relation), name)
    ):
        raise OptionError(
            f"The run's rows come from {name!r}, which is never replaced. "
            f"Choose another name with {option}."
        )
    require_free_name(engine, name, option, replace=replace, as_view=as_view)


def _create_view(selected: _Selected, name: str, replace: bool) -> list[str]:
    """Returns warnings."""
    engine = selected.engine
    _require_free(engine, selected, name, replace, as_view=True)
    engine.rows(f"create {'or replace ' * replace}view {engine.quote(name)} as {selected.query}")
    return [
        f"The run's source names the database {catalog!r}, so the view works only where a "
        f"database has that name. {named('into')} makes a copy that works anywhere."
        for catalog in sorted({table.catalog for table in stored_tables(engine)})
        if mentions(selected.relation, catalog, followed_by=r'"?\.')
        and not any(catalog in (table.name, table.schema) for table in stored_tables(engine))
    ]


def _create_table(engine: DuckDBEngine, selected: _Selected, name: str, replace: bool) -> int:
    _require_free(engine, selected, name, replace, as_view=False)
    query = carry_over(selected.engine, f"({selected.query})", engine)
    create = f"create {'or replace ' * replace}table {engine.quote(name)}"
    engine.rows(f"{create} as {query}")
    return engine.count(engine.quote(name))


def _write_parquet(selected: _Selected, path: Path, result: FeatureResult, replace: bool) -> int:
    engine, origin, option = selected.engine, result.origin, named("output")
    if path.suffix.lower() not in PARQUET_SUFFIXES or is_database(path):
        raise OptionError(f"{option} writes Parquet, which {path} is not. Name a FILE.parquet.")
    if origin.source_kind == "file":
        is_source = would_include(Path(origin.source), path)
    else:
        is_source = path.exists() and mentions_file(
            with_definitions(engine, selected.relation), path
        )
    if is_source:
        raise OptionError(
            f"{path} is, or is in, the source of the run, which is never changed. "
            f"Choose another name with {option}."
        )
    if path.exists() and not replace:
        raise OptionError(
            f"The file {path} already exists. Choose another name with {option}, "
            f"or pass {named('replace', True)}."
        )
    with written_whole(path) as draft:
        copy = f"copy ({selected.query}) to {engine.literal(str(draft))} (format parquet)"
        engine.rows(copy)
        return engine.count(f"read_parquet({engine.literal(glob.escape(str(draft)))})")
