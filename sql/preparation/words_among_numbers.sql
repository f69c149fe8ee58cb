-- Groups the cells of each column of text by the way they are written. One value is parsed for all
-- that have its shape.
-- Placeholders: stack; shape (of `value`); traits (of `value` or `shape`).
-- Output: feature, traits, rows, different values, one of them.
with counted as (
    select feature, value, count(*) as n from ($stack) as stacked
    where value is not null
    group by feature, value
),

alike as (
    select feature, shape, sum(n) as n, count(*) as kinds, min(value) as value
    from (select *, $shape as shape from counted) as shaped
    group by feature, shape
)

select feature, traits, cast(sum(n) as bigint), cast(sum(kinds) as bigint), min(value)
from (select *, $traits as traits from alike) as parsed
group by feature, traits
