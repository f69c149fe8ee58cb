-- The indexes that a user made on one of our tables.
-- Placeholders: table.
-- Output: name, is_unique, expressions (a list), comment.
select index_name, is_unique, cast(expressions as varchar[]), comment
from duckdb_indexes()
where database_name = current_database() and schema_name = 'main' and table_name = '$table'
