-- Placeholders: table (evidence); target (winsorised and scaled to about 1).
-- Output: the weighted mean and mean square.
select sum(weight * $target) / sum(weight), sum(weight * $target * $target) / sum(weight)
from $table
