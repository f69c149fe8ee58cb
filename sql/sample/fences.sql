-- Some quantiles of the target's different values, so that many zeros do not decide them.
-- Placeholders: table (evidence); shares (aliased aggregates over target, below and levels).
-- Output: one row.
select $shares
from (
    select target, row_number() over (order by target asc) - 1 as below, count(*) over () as levels
    from (select distinct target from $table) as different
) as ranked
