-- Some seekers, each with its reach in each labelling.
-- Placeholders: strips; reach; reaches (aliased aggregates, one a labelling); names (theirs).
-- Output: as strips, the reaches, widest (of them).
select strips.*, $names, greatest($names, 0) as widest
from $strips as strips
inner join (
    select id, $reaches
    from $strips as seekers
    left join ($reach) as reaches on id = seeker
    group by id
) as side_by_side on strips.id = side_by_side.id
order by strip asc
