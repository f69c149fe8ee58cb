-- A work table in two halves. DuckDB gives a table of under 122,880 rows to one thread.
-- Placeholders: table; half (about half of its rows).
select * from $table where rowid < $half
union all
select * from $table where rowid >= $half
