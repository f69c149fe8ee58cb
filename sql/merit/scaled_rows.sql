-- The rows that have a class, with numbers scaled and nominal values coded or packed.
-- Placeholders: columns (aliased); rows (labelled_rows); joins (dictionaries); condition.
-- Output: the columns, label.
select $columns, label
from ($rows) as labelled
$joins
where $condition
