-- Each row's residual under its replica of the model.
-- Placeholders: table (the work table); condition; prediction (from part and codes); link (the
-- target's expected value, from eta).
-- Output: as the work table, eta, r.
select *, y - $link as r
from (select *, $prediction as eta from $table where $condition) as predicted
