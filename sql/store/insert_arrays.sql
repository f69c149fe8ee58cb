-- Adds many rows to one results table.
-- Placeholders: schema; table; columns (aliased, over the arrays); arrays (a relation).
insert into $schema.$table by name
select $columns from $arrays
