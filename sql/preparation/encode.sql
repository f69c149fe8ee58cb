-- The work table: each row's codes packed into integers, and equal rows merged.
-- Placeholders: packed (aliased words); words (their names); rows (labelled_rows); joins
-- (dictionaries).
-- Output: w0, w1, ..., label, n (how many rows).
select $words, label, count(*) as n
from (
    select $packed, label
    from ($rows) as labelled
    $joins
) as packed
group by $words, label
