-- The near pairs of one labelling, turned to start at the point that seeks.
-- Placeholders: near; block; label and k (the labelling's columns).
-- Output: seeker, other, rough, k, weight.
select seeker, other, rough, $k as k, weight
from (
    select seeker, other, rough from $near where ${label}_forward
    union all
    select other as seeker, seeker as other, rough from $near where ${label}_backward
) as turned
inner join $block as block on seeker = block.id
