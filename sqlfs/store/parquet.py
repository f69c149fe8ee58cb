"""Writes Parquet without rounding 128-bit integers, which DuckDB would write as DOUBLE."""

import re
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.table import Column
from sqlfs.engines.templates import aliased

# Also within a list, a map or a struct, where a space follows the name of a field.
_WIDE_INTEGER = re.compile(r"\bU?HUGEINT(?=$|[,)\[])")


def write_parquet(engine: DuckDBEngine, relation: str, file: Path) -> None:
    columns = engine.describe(relation).columns
    listed = aliased({each.sql: _unrounded(engine, relation, each) for each in columns})
    place = engine.literal(str(file))
    engine.rows(f"copy (select {listed} from {relation}) to {place} (format parquet)")


def _unrounded(engine: DuckDBEngine, relation: str, column: Column) -> str:
    """The column in the first type that holds all its values."""
    if not _WIDE_INTEGER.search(column.sql_type):
        return column.sql
    for narrower in ("BIGINT", "DECIMAL(38, 0)"):
        cast = f"cast({column.sql} as {_WIDE_INTEGER.sub(narrower, column.sql_type)})"
        if not engine.count(f"{relation} where try({cast}) is null and {column.sql} is not null"):
            return cast
    return f"cast({column.sql} as {_WIDE_INTEGER.sub('VARCHAR', column.sql_type)})"
