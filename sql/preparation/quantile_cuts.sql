-- The gaps between values that come nearest to splitting each column into equal parts.
-- Placeholders: cells (a query); bins; steps (the rows (1), (2), ... below bins).
-- Output: feature, below, above (the values on either side of a cut).
with gaps as (
    select
        feature,
        value as below,
        lead(value) over (partition by feature order by value asc) as above,
        sum(sum(n)) over (partition by feature order by value asc rows unbounded preceding) as n_below,
        sum(sum(n)) over (partition by feature) as n_all
    from ($cells) as cells
    group by feature, value
),

ranked as (
    select /*+ broadcast(steps) */
        feature,
        below,
        above,
        row_number() over (
            partition by feature, step
            order by abs(n_below * $bins - n_all * step) asc, below asc
        ) as place
    from gaps
    cross join (values $steps) as steps (step)
    where above is not null
)

select distinct feature, below, above
from ranked
where place = 1
