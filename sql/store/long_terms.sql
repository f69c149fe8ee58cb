-- A run's lookups on one axis whose points are for many bins, from the first and without a gap.
-- Placeholders: schema; run; least (bins).
-- Output: term, how many points each bin has.
select term, max(len(points))
from $schema.sqlfs_points
where run_id = $run
group by term
having max(len(bins)) = 1 and count(*) >= $least and count(*) = max(bins[1]) + 1
