-- For each seeker, a rough distance within which all its neighbours lie: that of the k-th nearest
-- in some of its pairs, plus what rounding can hide. A seeker with too few pairs has no row.
-- Placeholders: pairs (seeker, k, rough; of unlike classes); error (of a rough distance); most_k.
-- Output: seeker, reach.
select seeker, rough + 2 * $error as reach
from (
    select seeker, k, rough, row_number() over (partition by seeker order by rough asc) as place
    from ($pairs) as pairs
    where rough > $error
) as ranked
where place <= $most_k and place = k
