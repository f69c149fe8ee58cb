-- The work table of contextual merit.
-- Placeholders: draw; cells; fields (their names); rough (aliased integer forms of the scaled
-- fields, each followed by a comma); team and scout (from `cell`).
-- Output: as draw, the fields, their rough forms, team (for standard errors), and scout
-- (whether the row helps to bound the distance to a seeker's neighbours).
select drawn.*, $fields, $rough $team as team, $scout as scout
from ($draw) as drawn
inner join (select cell as same_cell, $fields from $cells where place = cell) as contents
    on cell = same_cell
order by label0 asc, id asc
