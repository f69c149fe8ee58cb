-- A line for each stored run.
-- Placeholders: schema.
-- Output: as named.
select
    run_id, started_at, command, method, source, source_table, target, rows, selected, stopped,
    seconds
from $schema.sqlfs_runs
order by run_id asc
