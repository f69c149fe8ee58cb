-- The words that need quotes to name a table. The last are PostgreSQL's own.
select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'
union all
select unnest(['user', 'grant', 'current_user', 'session_user', 'current_date', 'current_time'])
