-- The tables of a schema that have a certain comment.
-- Placeholders: schema; comment.
-- Output: name.
select table_name
from duckdb_tables()
where database_name = current_database()
    and lower(schema_name) = lower($schema)
    and comment = $comment
