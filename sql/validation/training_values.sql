-- The split rows as numbers for a classifier: the one place where rows leave the engine.
-- Placeholders: rows (labelled_rows); values (aliased DOUBLEs, NaN where missing); joins.
-- Output: the values, label, in the order of row_index.
select $values, label
from ($rows) as labelled
$joins
order by row_index asc
