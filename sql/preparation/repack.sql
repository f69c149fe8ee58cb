-- Some columns of a work table, packed anew, with the rows that became equal merged.
-- Placeholders: table; packed (aliased words); words (their names); label.
-- Output: as encode.
select $words, label, cast(sum(n) as bigint) as n
from (select $packed, $label as label, n from $table) as packed
group by $words, label
