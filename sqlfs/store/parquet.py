"""Writes a run's columns to a Parquet file, which is never a part of the run's source."""

import glob
import re
from pathlib import Path

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.files import is_database
from sqlfs.engines.duckdb.lineage import mentions, patterns_and_folders, with_definitions
from sqlfs.engines.table import Column
from sqlfs.engines.templates import aliased
from sqlfs.errors import OptionError, named
from sqlfs.options import ApplyOptions
from sqlfs.results import Origin
from sqlfs.sources.files.listing import PARQUET_SUFFIXES, covers, would_include
from sqlfs.store.outputs import written_whole
from sqlfs.store.selected import Selected

# Also within a list, a map or a struct, where a space follows the name of a field.
_WIDE_INTEGER = re.compile(r"\bU?HUGEINT(?=$|[,)\[])")


def write_parquet(selected: Selected, path: Path, origin: Origin, options: ApplyOptions) -> int:
    """Returns how many rows it wrote."""
    engine, option = selected.engine, named("output")
    remedy = f"Choose another name with {option}"
    if path.suffix.lower() not in PARQUET_SUFFIXES or is_database(path):
        raise OptionError(f"{option} writes Parquet, which {path} is not. Name a FILE.parquet.")
    is_source = origin.source_kind == "file" and would_include(Path(origin.source), path)
    if origin.source_kind != "file" or options.on is not None:
        sql = with_definitions(engine, "\n".join(selected.sources))
        is_source |= path.exists() and mentions(sql, path.name)
        is_source |= any(covers(each, path) for each in patterns_and_folders(sql))
    if is_source:
        raise OptionError(f"{path} is, or would become a part of, the source of the run. {remedy}.")
    if path.exists() and not options.replace:
        raise OptionError(f"{path} already exists. {remedy}, or pass {named('replace', True)}.")
    relation = f"({selected.query()})"
    columns = engine.describe(relation).columns
    listed = aliased({each.sql: _unrounded(engine, relation, each) for each in columns})
    with written_whole(path) as draft:
        place = engine.literal(str(draft))
        engine.rows(f"copy (select {listed} from {relation}) to {place} (format parquet)")
        # COPY itself returns no count if the query has a PIVOT.
        return engine.count(f"read_parquet({engine.literal(glob.escape(str(draft)))})")


def _unrounded(engine: DuckDBEngine, relation: str, column: Column) -> str:
    """DuckDB would write 128-bit integers as DOUBLE. They get the first type that holds them."""
    if not _WIDE_INTEGER.search(column.sql_type):
        return column.sql
    for narrower in ("BIGINT", "DECIMAL(38, 0)"):
        cast = f"cast({column.sql} as {_WIDE_INTEGER.sub(narrower, column.sql_type)})"
        if not engine.count(f"{relation} where try({cast}) is null and {column.sql} is not null"):
            return cast
    return f"cast({column.sql} as {_WIDE_INTEGER.sub('VARCHAR', column.sql_type)})"
