-- For each block of inputs, whether rows that agree on all of them have like residuals: the score
-- test of a random effect, as a sum over such pairs of rows and its variance.
-- Placeholders: table (words); count (of blocks); masks (aliased: each block's words and their
-- masks); keys (aliased: a word & its mask); names (of the keys).
-- Output: block, agreement, variance.
with cells as (
    select block, sum(g) as g, sum(g * g) as squares, count(*) as n
    from (
        select /*+ broadcast(blocks) */ block, node, g, $keys
        from $table as words
        cross join (select block, $masks from range($count) as numbers (block)) as blocks
    ) as masked
    group by block, node, $names
    having count(*) > 1
)

select
    block,
    sum(g * g - squares) as agreement,
    sum(2 * squares * squares * (n - 1) / n) as variance
from cells
group by block
