-- The actual and the expected mean in each tenth of the weight, by rising risk. Ties stay together.
-- Placeholders: rows (a table with risk, actual, expected, mass and frequency).
-- Output: tenth (from 1), rows, actual, expected.
with tied as (
    select
        risk, sum(mass) as weight, sum(frequency) as n,
        sum(mass * actual) as actual, sum(mass * expected) as expected,
        sum(sum(mass)) over (order by risk asc rows unbounded preceding) - sum(mass) / 2 as middle
    from $rows
    group by risk
)

select
    least(cast(floor(10 * middle / (select sum(mass) from $rows)) as integer) + 1, 10) as tenth,
    cast(sum(n) as bigint), sum(actual) / sum(weight), sum(expected) / sum(weight)
from tied
group by tenth
order by tenth asc
