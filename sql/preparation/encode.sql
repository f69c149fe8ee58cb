-- The work table: each row's codes packed into integers, and equal rows merged.
-- Placeholders: packed (aliased words); words (their names); rows (labelled_rows with mass);
-- joins (dictionaries).
-- Output: w0, w1, ..., label (the class, or a numeric target as a whole number), n (the mass).
select $words, label, cast(sum(mass) as bigint) as n
from (
    select $packed, label, mass
    from ($rows) as labelled
    $joins
) as packed
group by $words, label
