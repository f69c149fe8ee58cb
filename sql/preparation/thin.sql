-- A sample of a work table. A row's hash follows from its contents, so neither the order of the
-- rows nor the engine changes the sample.
-- Placeholders: table; words; share (to keep, by label); seeded_hash (from 0 to 1).
-- Output: as encode.
select $words, label, n
from (select $words, label, cast(floor(n * ($share) + $seeded_hash) as bigint) as n from $table) as thinned
where n > 0
