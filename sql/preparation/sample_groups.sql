-- A sample of a work table that keeps or drops each group whole.
-- Placeholders: table; seeded_hash (from 0 to 1, the same throughout a group); share.
-- Output: as encode.
select *
from $table
where $seeded_hash < $share
