-- The patterns that were drawn, with their values. Lists are costly, so only they get them.
-- Placeholders: drawn (draw); rows (labelled_rows of those, with id and the columns below).
-- Output: as draw, numbers, texts, keys, target, moment.
select drawn.*, numbers, texts, keys, target, moment
from ($rows) as labelled
inner join $drawn as drawn on labelled.id = drawn.id
