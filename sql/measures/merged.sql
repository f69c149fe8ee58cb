-- A work table reduced to the columns of a batch, so that one scan serves all its subsets.
-- Placeholders: table; masked_words (aliased); words (their names).
-- Output: the words, label, n.
select $words, label, cast(sum(n) as bigint) as n
from (select $masked_words, label, n from $table) as reduced
group by $words, label
