-- A run's rows in one results table.
-- Placeholders: schema; table; run; condition; order (columns).
select * from $schema.$table where run_id = $run and $condition order by ($order) asc
