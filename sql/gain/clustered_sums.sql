-- sums, with a cluster-robust variance: rows of one group that err alike add to it. A cell has
-- few groups to show that, so it gets at least the design effect of its whole table.
-- Placeholders: gradients; unit; shift (of a key, to its table).
-- Output: as sums.
with by_group as (
    select
        key,
        sum(g) as g,
        sum(h) as h,
        sum(v) as v,
        floor(sum(g) * sum(g) / $unit) - sum(floor(g * g / $unit)) as covariance
    from ($gradients) as gradients
    group by key, unit
),

by_cell as (
    select key, sum(g) as g, sum(h) as h, sum(v) as v, cast(sum(covariance) as double) as covariance
    from by_group
    group by key
)

-- The window has no name, which DuckDB 1.5 would admit only once in a union.
select key, g, h, v + greatest(
    0,
    covariance,
    v * sum(covariance) over (partition by key >> $shift) / sum(v) over (partition by key >> $shift)
) as v
from by_cell
