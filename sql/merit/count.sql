-- Placeholders: table; condition.
select count(*) from $table where $condition
