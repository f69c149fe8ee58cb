-- The values that hold many of a column's rows.
-- Placeholders: cells; least (rows).
-- Output: feature, value.
select feature, value
from $cells
group by feature, value
having sum(n) >= $least
