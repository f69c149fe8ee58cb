-- How many of a subset's groups hold so many rows of a class, or (label -1) so many in all.
-- Any score that is a sum over groups follows from these few integers.
-- Placeholders: masked; keys (their names).
-- Output: subset, label, n, frequency.
with class_counts as (
    select subset, $keys, label, cast(sum(n) as bigint) as n
    from ($masked) as masked
    group by subset, $keys, label
),

counts as (
    select subset, label, n
    from class_counts
    union all
    select subset, -1 as label, cast(sum(n) as bigint) as n
    from class_counts
    group by subset, $keys
)

select subset, label, n, count(*) as frequency
from counts
group by subset, label, n
