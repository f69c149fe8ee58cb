-- Quantile bins of each numeric input, at two resolutions. Up to 32 values get a bin each. Beyond
-- that, the tails get bins of their own, and ranks among the different values count for a quarter,
-- so that a value that most rows share leaves bins for the others.
-- Placeholders: entries (input, value, weight).
-- Output: input, value, fine (1 to 32; 0 if missing), coarse (0 to 3; 4 if missing), weight.
-- Counts are doubles, since DuckDB takes three times as long over a running sum of integers.
with counted as (
    select input, value, cast(count(*) as double) as n, sum(weight) as weight
    from ($entries) as entries
    group by input, value
),

ranked as (
    select
        input,
        value,
        weight,
        (2 * (sum(n) over upto_here) - n) / (2 * sum(n) over whole) as quantile,
        cast((row_number() over in_order) - 1 as double) as below,
        count(*) over whole as levels
    from counted
    where value is not null
    window
        in_order as (partition by input order by value asc),
        upto_here as (partition by input order by value asc rows unbounded preceding),
        whole as (partition by input)
),

blended as (
    select *, (3 * quantile + (2 * below + 1) / (2 * levels)) / 4 as spot
    from ranked
)

select
    input,
    value,
    1 + cast(case
        when levels <= 32 then below
        when spot < 0.005e0 then 0
        when spot < 0.015e0 then 1
        when spot >= 0.995e0 then 31
        when spot >= 0.985e0 then 30
        else 2 + floor(28 * spot)
    end as bigint) as fine,
    cast(case when levels <= 4 then below else floor(4 * quantile) end as bigint) as coarse,
    weight
from blended
union all
select input, value, 0 as fine, 4 as coarse, weight
from counted
where value is null
