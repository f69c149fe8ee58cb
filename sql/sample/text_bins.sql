-- A code for each value of each nominal input, the commonest first. Missing is a value.
-- Placeholders: entries (input, value, weight); last (the highest code).
-- Output: input, value, fine, coarse (the four commonest values, and 4 for the others), weight.
with ranked as (
    select
        input,
        value,
        sum(weight) as weight,
        row_number() over (
            partition by input order by sum(weight) desc, value asc nulls first
        ) - 1 as below
    from ($entries) as entries
    group by input, value
)

select
    input,
    value,
    cast(least(below, $last) as bigint) as fine,
    cast(least(below, 4) as bigint) as coarse,
    weight
from ranked
