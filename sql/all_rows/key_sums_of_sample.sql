-- One key's sums, for the values that the sample has, and for the missing one.
-- Placeholders: table (key_sums); which; key (its column); drawn (a table of value and cell);
-- sums (their names).
-- Output: cell (0 for the missing value), stratum, the sums.
select coalesce(drawn.cell, 0) as cell, stratum, $sums
from $table as sums
left join $drawn as drawn on sums.$key = drawn.value
where which = $which and (drawn.cell is not null or sums.$key is null)
