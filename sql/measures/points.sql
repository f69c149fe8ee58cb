-- Some rows, and the sum of a model's points for each.
-- Placeholders: cells (a subquery: cells.sql); point_joins (for large lookups); sums.
-- Output: the columns of cells, and s0, s1 and so on.
select points_cells.*, $sums
from $cells as points_cells$point_joins
