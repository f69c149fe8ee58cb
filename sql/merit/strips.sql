-- Some seekers, dealt into strips.
-- Placeholders: seekers (a query); strip (from label0 and id).
-- Output: the seekers' columns, strip.
select *, $strip as strip
from ($seekers) as seekers
order by strip asc
