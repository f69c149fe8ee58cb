-- The pairs of one permutation that lie within the pruning radius, and so may be neighbours.
-- Placeholders: pairs (directed); block (radii from those pairs, as a table); n (the permutation);
-- k (from its label).
-- Output: permutation, query_id, other_id, k, weight.
select $n as permutation, query_id, other_id, $k as k, weight
from ($pairs) as pairs
inner join $block on query_id = id
where unlike$n and approx <= radius$n
