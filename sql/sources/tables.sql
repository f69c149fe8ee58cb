-- The tables and views that a connection can see, without the system's own.
-- Output: catalog, schema, name, whether it is a view, whether it lies in the current database,
-- whether in the current schema.
select
    table_catalog,
    table_schema,
    table_name,
    table_type = 'VIEW',
    table_catalog in (current_database(), 'temp'),
    table_catalog = 'temp' or table_schema = current_schema()
from information_schema.tables
order by table_catalog asc, table_schema asc, table_name asc
