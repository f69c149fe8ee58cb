-- Some seekers, each with its reach in each labelling, dealt into strips.
-- Placeholders: seekers (a query); reaches (aliased); joins (to reach); strip (from label and id).
-- Output: the seekers' columns, the reaches, strip.
select a.*, $reaches, $strip as strip
from ($seekers) as a
$joins
order by strip asc
