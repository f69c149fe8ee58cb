-- Any few rows of a table.
-- Placeholders: table; count.
select * from $table limit $count
