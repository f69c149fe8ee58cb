-- How many query points there are below some id.
-- Placeholders: points; end (the first id left out).
-- Output: query_points, query_rows, weight (the rows that those stand for, summed exactly).
select
    count(*) as query_points,
    cast(sum(query_rows) as bigint) as query_rows,
    cast(sum(cast(floor(weight * 1024 + 0.5) as bigint)) as double) / 1024 as weight
from $points
where query_rows > 0 and id < $end
