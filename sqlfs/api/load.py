"""`sqlfs.load`."""

import os
from dataclasses import dataclass
from pathlib import Path

from sqlfs.declaration import command
from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import open_database, open_draft, open_memory, publish
from sqlfs.engines.duckdb.frames import carry_over
from sqlfs.errors import OptionError
from sqlfs.options import EngineOptions, LoadOptions
from sqlfs.sources.opening import connect, holds_tables, read_data_file
from sqlfs.sources.source import as_path
from sqlfs.store.tables import require_free_name


@dataclass(frozen=True)
class Loaded:
    table: str
    rows: int
    columns: dict[str, str]
    """Each column's SQL type."""
    warnings: list[str]


@command(LoadOptions)
def load(file: str | os.PathLike[str], options: LoadOptions) -> Loaded:
    """Copy a data file into a table of a DuckDB file, which is created if need be."""
    path, destination = Path(file).expanduser(), as_path(options.database)
    if holds_tables(path):
        raise OptionError(f"{path} is a database. The data file comes first, then the database.")
    name = default_table_name(path) if options.table is None else options.table

    def prepare(engine: DuckDBEngine) -> None:
        engine.configure(EngineOptions.given(options))
        require_free_name(engine, name, "table", may_replace=options.replace)

    def create(engine: DuckDBEngine, query: str) -> int:
        statement = f"create {'or replace ' * options.replace}table {engine.quote(name)} as {query}"
        return int(engine.rows(statement)[0][0])

    def read(reader: DuckDBEngine, engine: DuckDBEngine) -> Loaded:
        source = read_data_file(reader, path, options, options.target)
        rows = create(engine, carry_over(reader, source.table.relation, engine))
        types = {column.name: column.sql_type for column in source.table.columns}
        return Loaded(name, rows, types, source.warnings)

    if destination and not destination.exists():
        with open_draft(destination) as (draft, draft_file):
            prepare(draft)
            loaded = read(draft, draft)
            if not publish(draft, draft_file, destination):
                with (
                    open_database(draft_file, write=False) as ours,
                    open_database(destination, write=True, create=True) as engine,
                ):
                    prepare(engine)
                    create(engine, carry_over(ours, ours.quote(name), engine))
            return loaded
    with connect(options.database, write=True) as engine, open_memory() as apart:
        prepare(engine)
        apart.configure(EngineOptions.given(options))
        # Readers try statements that may fail, which would abort the user's transaction.
        return read(engine if destination else apart, engine)


def default_table_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
