"""SQLite lets any cell have any type, so its rows are fetched as text and typed like a file's."""

from contextlib import ExitStack
from dataclasses import replace

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Table
from sqlfs.engines.templates import comma_list
from sqlfs.options import ReadOptions
from sqlfs.sources.files.columns import typed_table
from sqlfs.sources.files.reading import Cells, Reading


def with_types(engine: DuckDBEngine, copy: Table, options: ReadOptions) -> tuple[Table, list[str]]:
    """Types the copy's columns if the init file set sqlite_all_varchar. Also gives warnings."""
    if not engine.count("duckdb_settings() where name = 'sqlite_all_varchar' and value = 'true'"):
        return copy, []
    fetched = engine.describe(copy.relation).columns
    texts = comma_list(f"coalesce(cast({each.sql} as varchar), '')" for each in fetched)
    cells = Cells(f"(select [{texts}] as cells from {copy.relation})", [c.name for c in fetched])
    reading = Reading(engine, options, None, ExitStack())
    table = typed_table(reading, cells)
    engine.release(copy.relation)
    # Columns that were not fetched stay listed.
    columns = {each.name: each for each in (*copy.columns, *table.columns)}
    return replace(table, columns=tuple(columns.values())), reading.warnings
