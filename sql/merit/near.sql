-- The pairs in which either point may be a neighbour of the other.
-- Placeholders: pairs; tests (aliased: whether a pair is within a reach); any_test.
-- Output: seeker, other, rough, the tests.
select *
from (select seeker, other, rough, $tests from ($pairs) as pairs) as tested
where $any_test
