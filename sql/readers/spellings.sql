-- Counts each cell at some $positions (from 1) of the relation $cells.
select position, coalesce(trim(raw), ''), count(*)
from (
    select unnest(positions) as position, unnest(list_select(cells, positions)) as raw
    from (select cells, '$positions'::integer[] as positions from $cells)
)
group by all
