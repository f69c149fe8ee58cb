-- How the target moves across the bins of one column, on all rows.
-- Placeholders: feature; rows (labelled_rows with value, frequency, mass, number and exposure); bin
-- (from value); bound (the value, or NULL if it has no order); label (itself, or 0 for a number);
-- sum and grouping (both empty, unless rows of equal value are added up before they are binned).
-- Output: feature, bin, class, n, mass, the totals of mass times number and exposure, low, high.
select
    $feature as feature, bin, class, cast(sum(frequency) as bigint) as n, sum(mass), sum(total),
    sum(exposure), min(bound), max(bound)
from (
    select $bin as bin, $bound as bound, class, frequency, mass, total, exposure
    from (
        select
            $value as value, $label as class, $sum(frequency) as frequency, $sum(cast(mass as double)) as mass,
            $sum(cast(mass as double) * number) as total, $sum(cast(mass as double) * exposure) as exposure
        from ($rows) as labelled
        $grouping
    ) as summed
) as binned
group by bin, class
