-- Every query point beside every other point, with their approximate distance.
-- The offset keeps a filter from moving into the join, where the distance takes twice as long.
-- Placeholders: queries, others (of points); differences, carried (aliased, over a and b); distance
-- (from the differences); names (of the carried columns).
-- Output: query_id, other_id, approx, the carried columns.
select query_id, other_id, $distance as approx, $names
from (
    select a.id as query_id, b.id as other_id, $differences, $carried
    from ($others) as b
    cross join ($queries) as a
) as differences
offset 0
