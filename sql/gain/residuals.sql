-- Each row's residual under its replica of a model, and its value of some parts of that model.
-- Placeholders: table (halves); tables (one list of all lookup tables); parts (aliased f0,
-- f1, ...); names (theirs); prediction (their sum); link (the expected target, from eta).
-- Output: as the work table, with r in place of y; the parts.
select part, node, held, screened, unit, turn, w, v, codes, $names, y - $link as r
from (
    select *, $prediction as eta
    from (
        select /*+ broadcast(model) */ work.*, $parts
        from ($table) as work
        cross join (select $tables as tables) as model
    ) as looked_up
) as predicted
