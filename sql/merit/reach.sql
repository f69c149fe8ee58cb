-- For each seeker, a rough distance within which all its neighbours lie: that of the k-th nearest
-- in some of its pairs, plus what rounding can hide. A seeker with too few pairs has no row.
-- The constant bound on `place`, kept apart by the offset, lets the engine rank without sorting.
-- Placeholders: pairs (seeker, rough; of unlike classes); error (of a rough distance); most_k;
-- seekers (a table); k (its column).
-- Output: seeker, reach.
select seeker, rough + 2 * $error as reach
from (
    select *
    from (
        select seeker, rough, row_number() over (partition by seeker order by rough asc) as place
        from ($pairs) as pairs
        where rough > $error
    ) as ranked
    where place <= $most_k
    offset 0
) as nearest
inner join $seekers as seekers on seeker = id and place = $k
