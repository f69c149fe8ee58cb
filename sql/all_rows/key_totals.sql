-- One key's sums over all strata, for every value.
-- Placeholders: table (key_sums); which; key (its column); totals (aliased sums of the sums).
-- Output: value, the totals.
select $key as value, $totals
from $table
where which = $which
group by $key
order by value asc nulls first
