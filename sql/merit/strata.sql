-- Each row once in its class, for the sample of query rows, and once for each permutation.
-- Placeholders: rows (numbered_rows, as a table); permutations (rows of their numbers, from 0).
-- Output: row_id, content_id, label, permutation, stratum.
select /*+ broadcast(permutations) */
    row_id,
    content_id,
    label,
    permutation,
    case when permutation = 0 then label else -permutation end as stratum
from $rows
cross join (values $permutations) as permutations (permutation)
