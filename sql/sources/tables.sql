-- The tables and views that a connection can see, without the system's own.
-- Output: catalog, schema, name, whether it is a view, whether it lies in the current database,
-- whether in the current schema, and whether in a DuckDB database on this machine.
select
    table_catalog,
    table_schema,
    table_name,
    table_type = 'VIEW',
    table_catalog in (current_database(), 'temp'),
    table_catalog = 'temp' or table_schema = current_schema(),
    table_catalog in (
        select database_name
        from duckdb_databases()
        where type = 'duckdb' and coalesce(path, '') not like '%://%'
    )
from information_schema.tables
where table_schema not in ('information_schema', 'pg_catalog')
order by table_catalog asc, table_schema asc, table_name asc
