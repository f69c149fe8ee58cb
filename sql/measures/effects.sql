-- How the target moves across the bins of some columns, on all rows.
-- Placeholders: rows (labelled_rows with bins, frequency, mass and target); bins (position, value).
-- Output: position (the column), bin, class, n, mass, total (of mass times the target).
select position, value as bin, class, cast(sum(frequency) as bigint) as n, sum(mass), sum(mass * target)
from (
    select class, frequency, cast(mass as double) as mass, target, $bins
    from ($rows) as labelled
) as binned
group by position, value, class
