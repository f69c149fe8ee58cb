-- Some columns' distances to the neighbours, weighted and summed. The sums are of integers, so
-- their order cannot matter; pairs are grouped by magnitude, so a large one cannot drown the small.
-- Placeholders: neighbours; counted (a condition on them); pull (a pair's weight); most (that a
-- term can be for each unit of pull); points; bits (of the largest integer);
-- terms (aliased: `units` times a distance over a and b, or `whole_units` times 0 or 1); teams
-- (team and role); sums (of the terms); groups (more, after a comma).
-- Output: labelling, magnitude, team, role (0 seeker, 1 neighbour), and the sums, in units of
-- 2^(magnitude - bits).
with sized as (
    select *, 8 * cast(ceil(log2(pull * $most) / 8) as integer) as magnitude
    from (select *, $pull as pull from $neighbours where $counted) as pulled
),

weighed as (
    select *, cast(floor(least(units, power(2, $bits))) as bigint) as whole_units
    from (select *, pull * power(2, $bits - magnitude) as units from sized) as in_units
),

terms as (
    select labelling, magnitude, a.team as seeker_team, b.team as other_team, $terms
    from $points as b
    inner join weighed on other = b.id
    inner join $points as a on seeker = a.id
)

select labelling, magnitude, $teams, $sums
from terms
group by labelling, magnitude$groups
order by magnitude asc
