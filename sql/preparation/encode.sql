-- The rows of the work table: each one's codes packed into integers.
-- Placeholders: packed (aliased words); rows (labelled_rows with mass); joins (dictionaries).
-- Output: w0, w1, ..., label (the class, or a numeric target as a whole number), n (the mass).
select $packed, label, cast(mass as bigint) as n
from ($rows) as labelled
$joins
