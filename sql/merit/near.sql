-- The pairs in which either point may be a neighbour of the other.
-- Placeholders: pairs (with widest and widest_back, the two points' widest reaches); tests
-- (aliased: whether a pair is within a reach); any_test.
-- Output: seeker, other, rough, the tests.
select *
from (
    select seeker, other, rough, $tests
    from ($pairs) as pairs
    where rough <= widest or rough <= widest_back
) as tested
where $any_test
