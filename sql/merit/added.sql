-- The sum of two approximate distances, each over some of the columns of the same pairs.
-- Two scans of the same rows give their pairs in the same order, and a positional join costs next
-- to nothing. If the order ever differs, minus infinity keeps the pair for the exact distance.
-- Placeholders: first, second (pairs); carried (the first's other columns).
-- Output: as pairs.
select
    a.query_id,
    a.other_id,
    case
        when a.query_id = b.query_id and a.other_id = b.other_id then a.approx + b.approx
        else cast('-inf' as float)
    end as approx,
    $carried
from ($first) as a
positional join ($second) as b
offset 0
