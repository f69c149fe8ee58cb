-- What a draw shows of the table's copies.
-- Placeholders: drawn (draw); name (as there).
-- Output: the rows drawn; the rows in the buckets, and the sum of the buckets' squared sizes.
select
    sum(stored * (1 - is_bucket)),
    sum(stored * is_bucket),
    sum(cast(stored as double) * stored * is_bucket)
from (select stored, cast(${name}_id < 0 as integer) as is_bucket from $drawn) as counted
