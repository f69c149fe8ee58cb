-- A run's rows in one results table.
-- Placeholders: schema; table; run.
select * from $schema.$table where run_id = $run
