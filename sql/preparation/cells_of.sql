-- The cells of some columns.
-- Placeholders: cells; features.
-- Output: as cells.
select feature, value, label, n
from $cells
where feature in ($features)
