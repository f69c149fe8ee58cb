-- What the neighbours add to each column's merit. The sums are of integers, so that their order
-- cannot matter; pairs are grouped by magnitude, so that a large one cannot drown the small.
-- Placeholders: neighbours; points; bits (of the largest integer); teams (two columns); sums (each
-- of `units` times a distance over a and b); groups (more, after a comma).
-- Output: labelling, magnitude, team, role (0 seeker, 1 neighbour), and the sums, in units of
-- 2^(magnitude - bits).
with sized as (
    select
        labelling,
        seeker,
        other,
        pull,
        8 * cast(ceil(log2(pull * least(distance, 1)) / 8) as integer) as magnitude
    from $neighbours
)

select labelling, magnitude, $teams, $sums
from $points as b
inner join (select *, pull * power(2, $bits - magnitude) as units from sized) as c on other = b.id
inner join $points as a on seeker = a.id
group by labelling, magnitude$groups
order by magnitude asc
