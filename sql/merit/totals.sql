-- Totals over the points whose id is below `end`.
-- Placeholders: points; end.
-- Output: points, query_points, query_rows, weight (the rows that those stand for, summed exactly).
select
    count(*) as points,
    count(case when id >= 0 then 1 end) as query_points,
    cast(sum(query_rows) as bigint) as query_rows,
    cast(sum(cast(floor(weight * 1024 + 0.5) as bigint)) as double) / 1024 as weight
from $points
where id < $end
