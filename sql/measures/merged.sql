-- A work table with equal rows merged. Reduced to the columns of a batch, one scan of it serves all
-- the batch's subsets.
-- Placeholders: table; masked_words (aliased); words (their names).
-- Output: the words, label, n.
select $words, label, cast(sum(n) as bigint) as n
from (select $masked_words, label, n from $table) as reduced
group by $words, label
