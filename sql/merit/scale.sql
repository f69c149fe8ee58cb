-- The rows that have a class, with numbers scaled and nominal values coded or packed.
-- Placeholders: fields (aliased); rows (labelled_rows); joins (dictionaries).
-- Output: the fields, label.
select $fields, label
from ($rows) as labelled
$joins
