-- Lanzi's inconsistency count of each subset: over its groups, the size minus the largest class.
-- Placeholders: masked; keys (their names); weight (of a row, by label).
-- Output: subset, inconsistent.
with class_counts as (
    select subset, $keys, sum(n) * $weight as n
    from ($masked) as masked
    group by subset, $keys, label
),

group_counts as (
    select subset, sum(n) - max(n) as inconsistent
    from class_counts
    group by subset, $keys
)

select subset, cast(sum(inconsistent) as bigint) as inconsistent
from group_counts
group by subset
