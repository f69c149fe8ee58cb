-- The residuals' sums, alone and times some functions of the columns, in one scan. They are grouped
-- even if there is one group, since DuckDB would otherwise scan a table's halves one after the other.
-- Placeholders: rows (scored, with part and the residuals); functions (aliased); sums.
-- Output: period, part, the sums.
select period, part, $sums
from (select *, $functions from ($rows) as scored) as evaluated
group by period, part
