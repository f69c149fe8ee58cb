-- Deals pieces into stratified folds.
-- Placeholders: pieces; uniform (a seeded hash of a piece); folds.
-- Output: as pieces, fold, unit (NULL).
select
    *,
    dense_rank() over (order by label asc, $uniform asc) % $folds as fold,
    cast(null as bigint) as unit
from ($pieces) as pieces
