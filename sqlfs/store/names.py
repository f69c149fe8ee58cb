"""Keeps a new table or view from taking the place of one that the user has."""

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.sources import StoredTable, stored_tables
from sqlfs.errors import OptionError, named
from sqlfs.results.schema import OWN_NAMES


def tables_in(engine: DuckDBEngine, schema: str | None) -> list[StoredTable]:
    """The tables and views of a schema of the current database; by default, the current one."""
    return [
        each
        for each in stored_tables(engine)
        if each.in_current_database
        and (each.in_current_schema if schema is None else each.schema.lower() == schema.lower())
    ]


def require_free_name(
    engine: DuckDBEngine,
    name: str,
    option: str,
    *,
    replace: bool,
    as_view: bool,
    schema: str | None = None,
) -> None:
    if not name or name.lower() in OWN_NAMES:
        raise OptionError(f"{name!r} cannot be a name here. Choose another with {option}.")
    for each in tables_in(engine, schema):
        is_alike = each.is_view == as_view
        if each.name.lower() == name.lower() and not (replace and is_alike):
            or_replace = f", or pass {named('replace', True)}" if is_alike else ""
            raise OptionError(
                f"The {'view' if each.is_view else 'table'} {each.name!r} already exists. "
                f"Choose another name with {option}{or_replace}."
            )
