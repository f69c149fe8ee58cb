-- How the target moves across the bins of one column, on all rows.
-- Placeholders: feature; rows (labelled_rows with value, frequency, mass and number); bin (from
-- value); bound (the value, or NULL if it has no order); label (itself, or 0 for a numeric target).
-- Output: feature, bin, class, n, mass, total (of mass times a numeric target), low, high.
select
    $feature as feature, bin, class, cast(sum(frequency) as bigint) as n, sum(mass), sum(mass * number),
    min(bound), max(bound)
from (
    select $bin as bin, $bound as bound, $label as class, frequency, cast(mass as double) as mass, number
    from ($rows) as labelled
) as binned
group by bin, class
