"""`sqlfs.load`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from sqlfs.api.settings import FileSettings, read_options
from sqlfs.declaration import command
from sqlfs.engines.duckdb.files import open_memory
from sqlfs.engines.duckdb.sources import open_frame
from sqlfs.errors import OptionError
from sqlfs.options import LoadOptions
from sqlfs.sources.opening import as_path, connect, holds_tables, read_data_file
from sqlfs.store.names import require_free_name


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
    database, table, replace, target = (
        options.database,
        options.table,
        options.replace,
        options.target,
    )
    path, read_as = Path(file).expanduser(), read_options(cast(FileSettings, vars(options)))
    if holds_tables(path):
        raise OptionError(f"{path} is a database. The data file comes first, then the database.")
    name = default_table_name(path) if table is None else table
    destination = as_path(database)
    is_new = destination is not None and not destination.exists()
    try:
        with connect(database, write=True, create=True) as engine, open_memory() as apart:
            require_free_name(engine, name, "--table", replace=replace, as_view=False)
            # Readers try statements that may fail, which would abort the user's transaction.
            source = read_data_file(engine if destination else apart, path, read_as, target)
            read = source.table
            if not destination:
                read = open_frame(engine, apart.connection.sql(f"select * from {read.relation}"))
            create = f"create {'or replace ' if replace else ''}table {engine.quote(name)}"
            [(rows,)] = engine.rows(f"{create} as select * from {read.relation}")
    except BaseException:
        if destination and is_new:
            destination.unlink(missing_ok=True)
        raise
    types = {column.name: column.sql_type for column in read.columns}
    return Loaded(name, rows, types, source.warnings)


def default_table_name(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
