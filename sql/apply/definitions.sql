-- The user's views and macros, through which a query can read tables that it does not name.
-- Output: name, definition.
select view_name, sql
from duckdb_views()
where not internal
union all
select function_name, macro_definition
from duckdb_functions()
where not internal and macro_definition is not null
