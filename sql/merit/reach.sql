-- For each seeker, a rough distance within which all its neighbours lie: that of the k-th nearest
-- in some of its pairs, plus what rounding can hide. A seeker with too few pairs has no row.
-- The constant bound on `place`, kept apart by the offset, lets the engine rank without sorting.
-- Placeholders: pairs (labelling, seeker, rough; of unlike classes); error (of a rough distance);
-- most_k; seekers (a table); k (from its columns and the labelling).
-- Output: labelling, seeker, reach.
with ranked as (
    select
        labelling,
        seeker,
        rough,
        row_number() over (partition by labelling, seeker order by rough asc) as place
    from ($pairs) as pairs
    where rough > $error
)

select labelling, seeker, rough + 2 * $error as reach
from (select * from ranked where place <= $most_k offset 0) as nearest
inner join $seekers as seekers on seeker = id
where place = $k
