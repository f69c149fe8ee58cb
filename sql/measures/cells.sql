-- Some rows, with what a model's terms read of each.
-- Placeholders: rows (a subquery); helpers (each after a comma: what a slope multiplies, or a
-- lookup's cell); bin_joins (for the bins of many values).
select points_rows.*$helpers
from $rows as points_rows$bin_joins
