-- Equal rows as one, which bounds the sample however often they repeat.
-- Placeholders: rows (drawn); names (of all its columns but frequency and mass).
-- Output: as drawn.
select $names, sum(frequency) as frequency, sum(mass) as mass
from ($rows) as drawn
group by $names
