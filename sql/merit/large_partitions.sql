-- The combinations of classes that many points of a block share.
-- Placeholders: points; in_block (a condition); labels (their names); size (to exceed).
-- Output: members, the labels.
select count(*) as members, $labels
from $points
where $in_block
group by $labels
having count(*) > $size
order by members desc, $labels
