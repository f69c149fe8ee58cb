-- Each seeker's k nearest rows of other classes, by their exact distance. Rows tied at the k-th
-- distance share the places that remain.
-- Placeholders: candidates; points; gaps (aliased, over a and b); distance (from the gaps); least
-- (a smaller distance is zero); tie (the relative difference within which distances are equal).
-- Output: labelling, seeker, other, distance, pairs (how many pairs of rows these two stand for).
with gaps as (
    select labelling, seeker, other, c.k, c.weight, b.n, $gaps
    from $points as b
    inner join $candidates as c on other = b.id
    inner join $points as a on seeker = a.id
),

measured as (
    select labelling, seeker, other, k, weight, n, $distance as distance
    from gaps
    offset 0
),

counted as (
    select
        *,
        sum(n) over (
            partition by labelling, seeker order by distance asc rows unbounded preceding
        ) as upto
    from measured
    where distance >= $least
),

bounded as (
    select
        *,
        min(case when upto >= k then distance end) over (partition by labelling, seeker) as kth
    from counted
),

placed as (
    select *, kth is not null and distance >= kth * (1 - $tie) as tied
    from bounded
    where kth is null or distance <= kth * (1 + $tie)
),

shared as (
    select
        *,
        k - sum(case when tied then 0 else n end) over (partition by labelling, seeker) as places,
        sum(case when tied then n else 0 end) over (partition by labelling, seeker) as rivals
    from placed
)

select
    labelling,
    seeker,
    other,
    distance,
    weight * n * (case when tied then cast(places as double) / rivals else 1 end) as pairs
from shared
