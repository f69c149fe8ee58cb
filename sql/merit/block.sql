-- Some seekers, each with its reach in each labelling.
-- Placeholders: strips; reaches (aliased); names (theirs); joins (to reach).
-- Output: as strips, the reaches, widest (of them).
select *, greatest($names, 0) as widest
from (
    select strips.*, $reaches
    from $strips as strips
    $joins
) as reaching
order by strip asc
