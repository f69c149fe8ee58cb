-- Deals whole groups into folds.
-- Placeholders: units; uniform (a seeded hash of a unit); folds.
-- Output: as units, fold.
select *, dense_rank() over (order by $uniform asc, unit asc) % $folds as fold
from ($units) as units
