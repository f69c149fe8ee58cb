-- Some weighted sums for each value of several keys, in one scan. In a key's rows, the columns of
-- the other keys are NULL.
-- Placeholders: rows (scored, with the keys); keys (their names); stratum; which (a key's
-- number, from the grouping); sums (aliased); sets (a grouping set for each key).
-- Output: which, the keys, stratum, the sums.
select $which as which, $keys, $stratum as stratum, $sums
from ($rows) as scored
group by grouping sets ($sets)
