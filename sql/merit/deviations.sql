-- Each column's median and median absolute deviation, over its different values in a sample.
-- Placeholders: rows (numbered_rows, as a table); in_sample (a condition); columns (names); finite
-- (a bound on the scaled values that are neither missing nor infinite).
-- Output: name, center (the median), deviation.
with different as (
    select distinct name, value
    from (select $columns from $rows where row_id = content_id and $in_sample) as sampled
    unpivot (value for name in ($columns))
    where abs(value) < $finite
),

medians as (
    select name, median(value) as center from different group by name
)

select name, center, median(abs(value - center)) as deviation
from different
inner join medians using (name)
group by name, center
