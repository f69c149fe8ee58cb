-- A block's query points with their pruning radii, within which all their neighbours lie.
-- Placeholders: points; in_block (a condition); tile (from the labels and id); pairs (some of each
-- point's); kth (aliased aggregates of them); radii (aliased, from those); names (theirs).
-- Output: as points, tile, the radii, widest (of them).
select *, greatest($names, 0) as widest
from (
    select points.*, $tile as tile, $radii
    from $points as points
    left join (select query_id, $kth from ($pairs) as pairs group by query_id) as kth_nearest
        on id = query_id
    where $in_block
) as block
order by tile asc
