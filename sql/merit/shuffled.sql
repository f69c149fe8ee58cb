-- A random order within each stratum. So that no task has to sort all rows, each range of the hash
-- is numbered on its own, and a prefix sum of the ranges' sizes joins them up.
-- Placeholders: rows (with stratum, and row_id unique within it); hash (from 0 to 1); buckets.
-- Output: as rows, position (from 1).
with bucketed as (
    select *, cast(floor(draw * $buckets) as integer) as bucket
    from (select *, $hash as draw from $rows as unordered) as hashed
),

offsets as (
    select *, sum(members) over (partition by stratum order by bucket asc) - members as earlier
    from (select stratum, bucket, count(*) as members from bucketed group by all) as sizes
)

select
    *,
    cast(earlier as bigint)
        + row_number() over (partition by stratum, bucket order by draw asc, row_id asc) as position
from bucketed
inner join offsets using (stratum, bucket)
