-- A run's rows in one results table.
-- Placeholders: schema; table; run; order (columns).
select * from $schema.$table where run_id = $run order by ($order) asc
