-- Some rows, and the sum of a model's points for each.
-- Placeholders: rows (a query); helpers (each after a comma: what a slope multiplies, or a lookup's
-- cell); bin_joins (for the bins of many values); point_joins (for large lookups); sums.
-- Output: the columns of rows, the helpers, and s0, s1 and so on.
select points_cells.*, $sums
from (
    select points_rows.*$helpers
    from ($rows) as points_rows
    $bin_joins
) as points_cells
$point_joins
