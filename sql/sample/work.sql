-- The work table of the gain: a piece once for each replica of the model and each node on the way
-- to its class. Replica r holds out fold r. A piece is screened under the replica that holds it
-- out, or else under the first.
-- Placeholders: folded; replicas; depth; node (by label and step; negative past the leaf); nodes;
-- y; uniform (a seeded hash); screens_held (0 or 1); scale (of the weights).
-- Output: part (replica and node), node, held, screened (0 or 1), unit, turn (random, 0 to 1), y, w, v (w's share of a
-- sum's variance), codes.
select
    cast(replica * $nodes + node as integer) as part,
    cast(node as integer) as node,
    case when fold = replica then 1 else 0 end as held,
    case
        when fold = replica then $screens_held
        when fold >= $replicas and replica = 0 then 1
        else 0
    end as screened,
    unit,
    $uniform as turn,
    cast($y as double) as y,
    weight * $scale as w,
    variance * $scale * $scale as v,
    codes
from (
    select folded.*, replica, step, $node as node
    from ($folded) as folded
    cross join range($replicas) as replicas (replica)
    cross join range($depth) as steps (step)
) as expanded
where node >= 0
