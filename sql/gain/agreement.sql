-- For some inputs and every other: how often two rows that share the other's bin also share theirs.
-- Placeholders: table (the work table); share (of its rows to use); count (of the inputs); level
-- (the bin of input number `asked`); codes (unnested); shift (of a code, to its input); mask (of a
-- code, to its input and fine bin).
-- Output: asked, input, agreeing, pairs, chance (that any two rows share the asked input's bin).
with chosen as (
    select asked, $level as level, codes
    from $table as work
    cross join range($count) as numbers (asked)
    where screened = 1 and node = 0 and turn < $share
),

by_chance as (
    select asked, cast(sum(n * (n - 1)) as double) / greatest(sum(n) * (sum(n) - 1), 1) as chance
    from (select asked, count(*) as n from chosen group by asked, level) as levels
    group by asked
),

cells as (
    select asked, code & $mask as bin, count(*) as n
    from (select asked, level, $codes as code from chosen) as entries
    group by asked, code & $mask, level
),

bins as (
    select asked, bin >> $shift as input, sum(n * (n - 1)) as agreeing, sum(n) * (sum(n) - 1) as pairs
    from cells
    group by asked, bin
)

select
    bins.asked,
    input,
    cast(sum(agreeing) as bigint) as agreeing,
    cast(sum(pairs) as bigint) as pairs,
    min(chance) as chance
from bins
inner join by_chance on bins.asked = by_chance.asked
group by bins.asked, input
