-- The residuals' sums, alone and times some functions of the columns, in one scan.
-- Placeholders: rows (scored, with part and the residuals); functions (aliased); sums; grouping
-- (by period and part, if the rows have more than one of those).
-- Output: period, part, the sums.
select $strata, $sums
from (select *, $functions from ($rows) as scored) as evaluated
$grouping
