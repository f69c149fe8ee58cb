-- How many points seek, among those below some id.
-- Placeholders: points; end (the first id left out).
-- Output: points, seekers (rows), weight (the rows they stand for, in 1/1024, summed exactly).
select
    count(*) as points,
    cast(sum(seekers) as bigint) as seekers,
    cast(sum(cast(floor(weight * 1024 + 0.5) as bigint)) as bigint) as weight
from $points
where seekers > 0 and id < $end
