-- One side of a cross join of points.
-- Placeholders: points (a table); condition; columns (aliased, or names).
-- Output: id, the columns.
select id, $columns
from $points
where $condition
