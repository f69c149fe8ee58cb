-- Puts the latest rows into fold 0, and the others into fold 1. Rows of one moment stay together,
-- and those without a time count as the earliest.
-- Placeholders: units; earlier (the share of the weight to leave in fold 1).
-- Output: as units, fold.
select
    *,
    case
        when moment = max(moment) over () then 0
        when sum(ceil(64 * weight)) over (order by moment desc nulls last)
            <= (1 - $earlier) * sum(ceil(64 * weight)) over () then 0
        else 1
    end as fold
from ($units) as units
