-- The pairs within a query point's radius. A pair from two tiles is tried in both directions.
-- Without an order of its own, a union keeps that of its parts by running them one by one.
-- Placeholders: pairs (a union, with both points' radii); tests (aliased: whether a pair is of
-- unlike classes and within the radius, in each permutation); any_test.
-- Output: query_id, other_id, approx, the tests.
with either_way as (
    select * from ($pairs) as pairs where approx <= widest or approx <= widest_back
),

tested as (
    select /*+ broadcast(directions) */
        case when back then other_id else query_id end as query_id,
        case when back then query_id else other_id end as other_id,
        approx,
        $tests
    from either_way
    cross join (values (false), (true)) as directions (back)
    where is_later or not back
)

select * from tested where $any_test order by query_id asc
