"""Opens whatever holds the user's rows, in the engine that takes it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sqlfs.engines.duckdb import sources as duckdb_sources
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import is_database, open_database, open_memory
from sqlfs.engines.duckdb.frames import is_frame, open_frame
from sqlfs.engines.duckdb.init_file import initialised
from sqlfs.engines.spark.sessions import is_spark
from sqlfs.engines.table import Needed
from sqlfs.errors import OptionError, SourceError, named
from sqlfs.options import EngineOptions, FileOptions, ReadOptions, SourceOptions
from sqlfs.results import Origin
from sqlfs.sources.files import read_file
from sqlfs.sources.files.listing import is_pipe
from sqlfs.sources.remote import refuse_remote
from sqlfs.sources.source import MEMORY, Source, as_path, is_memory
from sqlfs.sources.spark import open_in_spark
from sqlfs.sources.sqlite import with_types

_DATABASE_SUFFIXES = (".duckdb", ".ddb", ".db")


def engine_for(source: object, options: SourceOptions) -> str:
    """Either engine can open a path, but only its own engine a frame or a connection."""
    if isinstance(source, str | os.PathLike):
        return options.engine or "duckdb"
    own, kind = "spark" if is_spark(source) else "duckdb", type(source).__name__
    if not (is_spark(source) or is_frame(source) or duckdb_sources.is_connection(source)):
        raise SourceError(
            f"sqlfs cannot read a {kind}. Pass a path, a pandas, Polars or Arrow table (collect a "
            "lazy one first), a DuckDB connection or relation, or a Spark DataFrame."
        )
    if options.engine not in (None, own):
        raise OptionError(
            f"{named('engine', options.engine)} cannot read this {kind} from this program's "
            "memory. Drop the option."
        )
    return own


def holds_tables(source: object) -> bool:
    path = as_path(source)
    if path is None:
        return duckdb_sources.is_connection(source)
    return path.suffix.lower() in _DATABASE_SUFFIXES or is_database(path)


def connect(database: Any, *, write: bool, create: bool = False) -> DuckDBEngine:
    """An engine on a database's path, or on the user's connection."""
    if connection := duckdb_sources.as_connection(database):
        return DuckDBEngine(connection)
    path = as_path(database)
    if path is None:
        raise OptionError(f"Expected a DuckDB file or connection, not a {type(database).__name__}.")
    return open_database(path, write=write, create=create)


def read_data_file(
    engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None
) -> Source:
    table, warnings = read_file(engine, path, options, target)
    origin = Origin("pipe", "memory") if is_pipe(path) else Origin(str(path.absolute()), "file")
    return Source(engine, table, origin, warnings)


@contextmanager
def open_source(
    source: Any,
    options: SourceOptions,
    target: str | None,
    *,
    write: bool = False,
    needed: Needed = lambda table: table.columns,
) -> Iterator[Source]:
    """With `write`, a database is opened so that it can store the run."""
    if engine_for(source, options) == "spark":
        with open_in_spark(source, options, needed) as opened:
            yield opened
        return
    if path := as_path(source):
        refuse_remote(path)
    is_stored = holds_tables(source)
    in_database = is_stored or is_memory(source)
    _refuse_idle_options(options, in_database, is_file=bool(path) and not in_database)
    with connect(source, write=write) if is_stored else open_memory() as engine:
        engine.configure(EngineOptions.given(options), restore=is_stored)
        if in_database:
            name = str(path.absolute()) if path else "DuckDB connection" if is_stored else MEMORY
            kind = "this database" if write else "database" if path or not is_stored else "memory"
            yield _find_rows(engine, options, Origin(name, kind), needed)
            return
        with initialised(engine, options.init):
            if path:
                opened = read_data_file(engine, path, options, target)
            else:
                table = open_frame(engine, source)
                opened = Source(engine, table, Origin(type(source).__name__, "memory"))
        yield opened


def _find_rows(
    engine: DuckDBEngine, options: SourceOptions, origin: Origin, needed: Needed
) -> Source:
    with initialised(engine, options.init):
        if options.query is not None:
            subquery = duckdb_sources.as_subquery(options.query)
            table = duckdb_sources.snapshot(engine, subquery, needed, named("query"))
            table, warnings = with_types(engine, table, options)
            origin = replace(origin, source_query=options.query)
            return Source(engine, table, origin, warnings, subquery)
        found = duckdb_sources.find_table(engine, options.table)
        table = duckdb_sources.open_table(engine, found, needed)
        table, warnings = (table, []) if found.is_local else with_types(engine, table, options)
    if options.init:
        # The init file's USE has ended, so the table may need a longer name now.
        found = duckdb_sources.find_table(engine, found.spellings[2])
    relation = found.sql(engine)
    return Source(engine, table, replace(origin, source_table=relation), warnings, relation)


def _refuse_idle_options(options: SourceOptions, in_database: bool, is_file: bool) -> None:
    for name in SourceOptions.given(options):
        if name == "master":
            spark = named("engine", "spark")
            raise OptionError(f"{named(name)} is for Spark. Add {spark}, or drop it.")
        if name in ("table", "query") and not in_database:
            raise OptionError(
                f"{named(name)} names rows in a database, and this source is a single table. "
                "Drop the option, or put the file into a database with `sqlfs load`."
            )
        if name in FileOptions.declared() and not is_file:
            raise OptionError(f"{named(name)} is for data files, and this is none. Drop it.")
