-- A sample of a work table that keeps or drops each group whole.
-- Placeholders: table; lot (from 0 to 1, the same throughout a group); share.
-- Output: as encode.
select *
from $table
where $lot < $share
