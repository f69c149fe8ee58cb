-- The values in the fine bins of some inputs.
-- Placeholders: bins; inputs; count (of the first bins).
-- Output: input, low, high, weight; bins that hold only missing values are left out.
select input, min(value) as low, max(value) as high, cast(sum(weight) as double) as weight
from $bins
where input in ($inputs) and fine < $count and value is not null
group by input, fine
order by input asc, fine asc
