-- A table in two halves, which two threads can scan. DuckDB gives each row group to one thread:
-- 122,880 rows of a table, and often a million of a Parquet file.
-- Placeholders: table; number (a virtual column that numbers its rows); half (about half of them).
select * from $table where $number < $half
union all
select * from $table where $number >= $half
