-- The work table of a numeric target, with one row for the rows that are equal in all codes. No
-- subset can part them, so their sum of squares adds the same to every count.
-- Placeholders: table (encode); words (their names).
-- Output: the words, label (their mean), n, squares (around the mean).
select
    $words,
    cast(floor(sum(n * y) / sum(n) + 0.5e0) as bigint) as label,
    cast(sum(n) as bigint) as n,
    sum(n * y * y) - sum(n * y) * sum(n * y) / sum(n) as squares
from (select $words, n, cast(label as double) as y from $table) as targets
group by $words
