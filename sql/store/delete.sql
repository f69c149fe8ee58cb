-- Deletes runs from one results table.
-- Placeholders: schema; table; runs.
delete from $schema.$table where run_id in ($runs)
