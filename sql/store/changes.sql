-- The columns that one of two runs selected and the other did not. It reads only what every format
-- has.
-- Placeholders: prefix (of the tables: a schema and a dot, or nothing); pairs (a query for run_id
-- and previous_run_id).
-- Output: run_id, previous_run_id, name, change, reason, reason_before, rank (where selected).
with pairs as ($pairs),

fates as (
    select run_id, name, status, reason, rank from ${prefix}sqlfs_features
    union all
    select run_id, target, 'skipped', 'is the target', null from ${prefix}sqlfs_runs
),

either as (
    select distinct pairs.run_id, previous_run_id, name
    from pairs
    inner join fates on fates.run_id in (pairs.run_id, previous_run_id) and status = 'selected'
)

select
    either.run_id, previous_run_id, either.name,
    if(later.status = 'selected', 'added', 'removed') as change,
    coalesce(later.reason, 'is no longer in the table') as reason,
    coalesce(earlier.reason, 'was not in the table') as reason_before,
    if(later.status = 'selected', later.rank, earlier.rank) as rank
from either
left join fates as later on later.run_id = either.run_id and later.name = either.name
left join fates as earlier on earlier.run_id = previous_run_id and earlier.name = either.name
where later.status is distinct from 'selected' or earlier.status is distinct from 'selected'
