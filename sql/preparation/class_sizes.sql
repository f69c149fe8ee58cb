-- The size of a work table, by class.
-- Placeholders: table.
-- Output: label, n (rows stood for), stored (rows after merging).
select label, cast(sum(n) as bigint) as n, count(*) as stored
from $table
group by label
