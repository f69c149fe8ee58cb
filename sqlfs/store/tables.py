"""Makes a view or a table of a run's columns, and keeps it from replacing what it must not."""

from dataclasses import replace

from sqlfs.engines.duckdb.engine import DuckDBEngine
from sqlfs.engines.duckdb.frames import carry_over
from sqlfs.engines.duckdb.lineage import mentions, with_definitions
from sqlfs.engines.duckdb.sources import StoredTable, is_own_name, stored_tables
from sqlfs.errors import OptionError, named
from sqlfs.options import ApplyOptions
from sqlfs.store.lookup_tables import LookupTables
from sqlfs.store.selected import Selected


def _tables_in(engine: DuckDBEngine, schema: str | None) -> list[StoredTable]:
    """The tables and views of a schema of the current database; by default, the current one."""
    return [
        each
        for each in stored_tables(engine)
        if each.in_current_database
        and (each.in_current_schema if schema is None else each.schema.lower() == schema.lower())
    ]


def require_free_name(
    engine: DuckDBEngine, name: str, option: str, *, may_replace: bool, schema: str | None = None
) -> None:
    """The name is for a view if `option`, which gave it, is `view`, and else for a table."""
    remedy = f"Choose another name with {named(option)}"
    if not name or is_own_name(name.lower()):
        raise OptionError(f"{name!r} cannot be a name here. {remedy}.")
    for each in _tables_in(engine, schema):
        is_alike = each.is_view == (option == "view")
        if each.name.lower() == name.lower() and not (may_replace and is_alike):
            remedy += f", or pass {named('replace', True)}" if is_alike else ""
            kind = "view" if each.is_view else "table"
            raise OptionError(f"The {kind} {each.name!r} already exists. {remedy}.")


def create(engine: DuckDBEngine, selected: Selected, options: ApplyOptions) -> int | None:
    """Makes the view or table, and returns the rows of a table."""
    kind, option = ("table", "into") if options.view is None else ("view", "view")
    name, schema = options.view or options.into or "", options.schema
    if selected.engine is engine:
        selected = _apart_from(selected, name, schema, option)
    require_free_name(engine, name, option, may_replace=options.replace, schema=schema)
    [(home,)] = engine.rows("select current_schema()") if schema is None else [(schema,)]
    place, beside = engine.schema_path(home), LookupTables(engine, name, home)
    if kind == "view":
        query = selected.view_query(beside.relation_of)
    else:
        query = carry_over(selected.engine, f"({selected.query()})", engine)
    path = f"{place}.{engine.quote(name)}"
    with engine.transaction():
        if schema is not None:
            engine.rows(f"create schema if not exists {place}")
        with beside.made():
            engine.rows(f"create {'or replace ' * options.replace}{kind} {path} as {query}")
    return None if kind == "view" else engine.count(path)


def _apart_from(selected: Selected, name: str, schema: str | None, option: str) -> Selected:
    """The same rows, such that the new view or table neither replaces nor hides their source."""
    engine, relation = selected.engine, selected.relation
    neighbours = _tables_in(engine, schema)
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
            f"Choose another name with {named(option)}."
        )
    # A view looks a name up in its own schema first.
    if option != "view" or schema is None or any(each.in_current_schema for each in neighbours):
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


def view_warnings(selected: Selected) -> list[str]:
    tables = stored_tables(selected.engine)
    return [
        f"The run's source names the database {catalog!r}, so the view works only where a "
        f"database has that name. {named('into')} makes a copy that works anywhere."
        for catalog in sorted({table.catalog for table in tables})
        if mentions(selected.relation, catalog, followed_by=r'"?\.')
        and not any(catalog in (table.name, table.schema) for table in tables)
    ]
