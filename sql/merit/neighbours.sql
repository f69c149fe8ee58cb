-- Each query point's k nearest rows of other classes, by their exact distance. Rows tied at the
-- k-th distance share the places that remain.
-- Placeholders: candidates; points; differences (aliased, over a and b); distance (from them);
-- min_distance (anything less is zero); tie (the relative difference within which two are equal).
-- Output: permutation, query_id, other_id, distance, pairs (of rows, that the two stand for).
with differences as (
    select permutation, query_id, other_id, c.k, c.weight, b.n, $differences
    from $points as b
    inner join $candidates as c on other_id = b.id
    inner join $points as a on query_id = a.id
),

measured as (
    select permutation, query_id, other_id, k, weight, n, $distance as distance
    from differences
    offset 0
),

counted as (
    select
        *,
        sum(n) over (
            partition by permutation, query_id order by distance asc rows unbounded preceding
        ) as rows_so_far
    from measured
    where distance >= $min_distance
),

bounded as (
    select *, min(case when rows_so_far >= k then distance end) over per_query as kth
    from counted
    window per_query as (partition by permutation, query_id)
),

nearest as (
    select *, kth is not null and distance >= kth * (1 - $tie) as is_tied
    from bounded
    where kth is null or distance <= kth * (1 + $tie)
),

shared as (
    select
        *,
        k - sum(case when is_tied then 0 else n end) over per_query as places_left,
        sum(case when is_tied then n else 0 end) over per_query as tied_rows
    from nearest
    window per_query as (partition by permutation, query_id)
)

select
    permutation,
    query_id,
    other_id,
    distance,
    weight * n * case when is_tied then cast(places_left as double) / tied_rows else 1 end as pairs
from shared
