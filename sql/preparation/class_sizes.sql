-- The size of a work table, by class.
-- Placeholders: table; label (0 for a numeric target).
-- Output: label, n (the mass), stored (rows after merging).
select class, cast(sum(n) as bigint) as n, count(*) as stored
from (select $label as class, n from $table) as classes
group by class
