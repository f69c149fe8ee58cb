-- The inconsistency of a numeric target: over a subset's groups, the sum of squares around the mean.
-- Placeholders: masked (whose label is the target, as a whole number); keys (their names); scale.
-- Output: subset, inconsistent.
with groups as (
    select subset, sum(n * y * y) - sum(n * y) * sum(n * y) / sum(n) as squares
    from (select *, cast(label as double) as y from ($masked) as masked) as targets
    group by subset, $keys
)

select subset, cast(sum(cast(floor(squares * $scale + 0.5e0) as bigint)) as bigint) as inconsistent
from groups
group by subset
