-- The pairs that only their exact distance can rule out.
-- Placeholders: turned (of all labellings); reach (a table, from those pairs); block; k (from its
-- columns and the labelling).
-- Output: labelling, seeker, other, k, weight.
select labelling, seeker, other, $k as k, weight
from (
    select turned.*
    from ($turned) as turned
    left join $reach as reaches
        on turned.labelling = reaches.labelling and turned.seeker = reaches.seeker
    where reach is null or rough <= reach
) as within_reach
inner join $block as block on seeker = id
