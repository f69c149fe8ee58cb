-- Takes the next run number. That of a deleted run is not given out again.
-- Placeholders: schema; version (of the format that the run is written in).
update $schema.sqlfs_format
set version = $version,
    last_run_id = 1 + greatest(last_run_id, (select max(run_id) from $schema.sqlfs_runs))
returning last_run_id
