-- Each class's totals. Weights are summed in fixed point, which is the same in any order.
-- Placeholders: table (evidence).
-- Output: label, weight, squares (the variance of a sum in which each row counts 1), patterns,
-- rows, copies, repeats (the most independent rows of a pattern).
select
    label,
    cast(sum(floor(256 * weight + 0.5e0)) as double) / 256 as weight,
    sum(weight * weight / independent) as squares,
    count(*) as patterns,
    cast(sum(n) as bigint) as n,
    cast(sum(n - independent) as bigint) as copies,
    max(independent) as repeats
from $table
group by label
