-- Each subset's inconsistency of a number, against chance. Within groups, the sum of squares is
-- lower than chance makes it by as much as pairs of rows in one group agree, so this sums the
-- products over those pairs, and their variance if the subset told nothing.
-- Placeholders: masked (whose label is the number, centred); keys (their names).
-- Output: subset, agreement, variance.
with groups as (
    select subset, sum(y) as total, sum(y * y) as squares, count(*) as n
    from (select *, cast(label as double) as y from ($masked) as masked) as targets
    group by subset, $keys
    having count(*) > 1
)

select
    subset,
    sum(total * total - squares) as agreement,
    -- Whole numbers add up the same in any order.
    sum(cast(2 * squares * squares * (n - 1) / n as hugeint)) as variance
from groups
group by subset
