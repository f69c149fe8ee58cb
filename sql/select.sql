-- Placeholders: columns (aliased, or names); table; condition.
select $columns from $table where $condition
