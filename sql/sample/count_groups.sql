-- Counts the groups of the sample, which are numbered from 1.
-- Placeholders: table (work).
-- Output: one row, with the count.
select max(unit) as units
from $table
