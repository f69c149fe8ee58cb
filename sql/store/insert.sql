-- Adds rows to one results table. One JSON text parses far faster than a literal for each value,
-- and a parameter would make DuckDB import pandas.
-- Placeholders: schema; table; rows (a JSON array of objects); types (of their keys, likewise).
insert into $schema.$table by name
select unnest(from_json_strict($rows, $types), max_depth := 2)
