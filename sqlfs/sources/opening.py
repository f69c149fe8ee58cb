"""Opens whatever holds the user's rows."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlfs.api.settings import Settings, read_options
from sqlfs.engines.base import Engine
from sqlfs.engines.duckdb import sources as duckdb_sources
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import is_database, open_database, open_memory, require_existing
from sqlfs.engines.table import Table
from sqlfs.errors import OptionError
from sqlfs.results import Origin
from sqlfs.sources.files import ReadOptions, read_file
from sqlfs.store import OWN_NAMES

_DATABASE_SUFFIXES = (".duckdb", ".ddb", ".db")


@dataclass(frozen=True)
class Source:
    engine: Engine
    table: Table
    origin: Origin
    warnings: list[str] = field(default_factory=list)
    relation: str | None = None
    """SQL that names the same rows without sqlfs, if the engine has a name for them."""


def as_path(source: object) -> Path | None:
    return Path(source).expanduser() if isinstance(source, str | os.PathLike) else None


def holds_tables(source: object) -> bool:
    path = as_path(source)
    if path is None:
        return duckdb_sources.is_connection(source)
    require_existing(path)
    return is_database(path) or path.suffix.lower() in _DATABASE_SUFFIXES


def connect(database: Any, *, write: bool, create: bool = False) -> DuckDBEngine:
    """An engine on a database's path, or on the user's connection."""
    if duckdb_sources.is_connection(database):
        return DuckDBEngine(database)
    path = as_path(database)
    if path is None:
        raise OptionError(f"Expected a DuckDB file or connection, not a {type(database).__name__}.")
    return open_database(path, write=write, create=create)


@contextmanager
def open_in_duckdb(
    source: Any, target: str | None, settings: Settings, *, write: bool
) -> Iterator[Source]:
    """With `write`, a database is opened so that it can store the run."""
    in_database = holds_tables(source)
    _refuse_idle_options(source, settings, in_database)
    with connect(source, write=write) if in_database else open_memory() as engine:
        limits = {name: settings.get(name) for name in ("threads", "memory_limit")}
        engine.configure({name: value for name, value in limits.items() if value is not None})
        path = as_path(source)
        if in_database:
            kind = "this database" if write else "database" if path else "memory"
            name = str(path.absolute()) if path else "DuckDB connection"
            yield _find_rows(engine, settings, name, kind)
        elif path:
            yield read_data_file(engine, path, read_options(settings), target)
        else:
            table = duckdb_sources.open_frame(engine, source)
            yield Source(engine, table, Origin(type(source).__name__, "memory"))


def _find_rows(engine: DuckDBEngine, settings: Settings, name: str, kind: str) -> Source:
    query = settings.get("query")
    if query is not None:
        subquery = duckdb_sources.as_subquery(query)
        table = duckdb_sources.open_query(engine, subquery)
        return Source(engine, table, Origin(name, kind, source_query=query), relation=subquery)
    found = duckdb_sources.find_table(engine, settings.get("table"), OWN_NAMES)
    table, relation = duckdb_sources.open_table(engine, found), found.sql(engine)
    return Source(engine, table, Origin(name, kind, source_table=relation), relation=relation)


def require_one_name_for_rows(settings: Settings) -> None:
    if settings.get("table") is not None and settings.get("query") is not None:
        raise OptionError("--table and --query both name the rows. Drop one.")


def _refuse_idle_options(source: object, settings: Settings, in_database: bool) -> None:
    require_one_name_for_rows(settings)
    rows_named = [f"--{name}" for name in ("table", "query") if settings.get(name) is not None]
    if rows_named and not in_database:
        raise OptionError(
            f"{rows_named[0]} names rows in a database, and this source is a single table. "
            "Drop the option, or put the file into a database with `sqlfs load`."
        )
    if in_database or as_path(source) is None:
        for name, value in vars(read_options(settings)).items():
            if value is not None:
                option = name.replace("_", "-")
                raise OptionError(f"--{option} is for data files, and this is none. Drop it.")


def read_data_file(
    engine: DuckDBEngine, path: Path, options: ReadOptions, target: str | None
) -> Source:
    table, warnings = read_file(engine, path, options, target)
    return Source(engine, table, Origin(str(path.absolute()), "file"), warnings)
