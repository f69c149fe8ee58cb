-- The pairs in which either point lies within the other's radius.
-- The `order by` lets the union's parts run in parallel. Without it they run one by one.
-- Placeholders: pairs (a union, with both points' radii); tests (aliased: whether a pair is of
-- unlike classes and within the radius, in each permutation and direction); any_test.
-- Output: query_id, other_id, approx, slack, the tests.
select *
from (
    select query_id, other_id, approx, slack, $tests
    from ($pairs) as pairs
    where approx <= widest or approx <= widest_back
) as tested
where $any_test
order by query_id asc
