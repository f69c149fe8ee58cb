-- How many bins each input has.
-- Placeholders: bins (a query).
-- Output: input, fine, coarse, agreement (the chance that two patterns share a fine bin), weight.
with sizes as (
    select input, fine, max(coarse) as coarse, cast(sum(weight) as double) as weight
    from ($bins) as bins
    group by input, fine
)

select
    input,
    max(fine) + 1 as fine,
    max(coarse) + 1 as coarse,
    sum(weight * weight) / (sum(weight) * sum(weight)) as agreement,
    sum(weight) as weight
from sizes
group by input
order by input asc
