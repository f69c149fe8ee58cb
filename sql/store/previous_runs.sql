-- Each select or rank run that has an earlier one of the same command and target.
-- Output: run_id, previous_run_id.
select run_id, lag(run_id) over (partition by command, target order by run_id asc) as previous_run_id
from sqlfs_runs
where command in ('select', 'rank')
qualify previous_run_id is not null
