-- How the target moves across the bins of one column, on all rows.
-- Placeholders: feature; rows (labelled_rows with value, frequency, mass, number and exposure); bin
-- (from value); bound (the value, or NULL if it has no order); label (itself, or 0 for a number).
-- Output: feature, bin, class, n, mass, the totals of mass times number and exposure, low, high.
select
    $feature as feature, bin, class, cast(sum(frequency) as bigint) as n, sum(mass), sum(mass * number),
    sum(mass * exposure), min(bound), max(bound)
from (
    select
        $bin as bin, $bound as bound, $label as class, frequency, cast(mass as double) as mass, number,
        exposure
    from ($rows) as labelled
) as binned
group by bin, class
