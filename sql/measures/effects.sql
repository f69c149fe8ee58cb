-- How the target moves across the bins of some columns, on all rows.
-- Placeholders: stack (of bins); label (itself, or 0 for a numeric target).
-- Output: feature, bin, class, n, mass, total (of mass times a numeric target).
select feature, bin, class, cast(sum(frequency) as bigint) as n, sum(mass), sum(mass * number)
from (
    select feature, value as bin, $label as class, frequency, cast(mass as double) as mass, number
    from ($stack) as stacked
) as binned
group by feature, bin, class
