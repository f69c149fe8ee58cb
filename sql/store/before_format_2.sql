-- Our tables that still forbid NULL in the figures which a numeric target lacks.
-- Output: name, definition (its bracket of columns, with NULL allowed in those).
select table_name, definition
from (
    select
        table_name,
        substr(sql, strpos(sql, '(')) as before,
        regexp_replace(
            before, '\b((inconsistent_rows|inconsistency_rate|accuracy) \w+) NOT NULL', '\1', 'g'
        ) as definition
    from duckdb_tables()
    where database_name = current_database()
        and schema_name = 'main'
        and table_name in ('sqlfs_subsets', 'sqlfs_validation')
)
where definition <> before
