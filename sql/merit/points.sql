-- The work table of contextual merit.
-- Placeholders: shuffled (of merged); labels, columns (names); rows (numbered_rows, as a table);
-- batch, is_pivot (by content_id).
-- Output: id (in random order: from 0 for query points, negative for others), the labels, n,
-- query_rows, weight, the columns, batch, is_pivot.
select
    cast(case when stratum = 1 then position - 1 else -position end as integer) as id,
    $labels, n, query_rows, weight, $columns, $batch as batch, $is_pivot as is_pivot
from ($shuffled) as shuffled
inner join (select content_id, $columns from $rows where row_id = content_id) as contents
    using (content_id)
order by $labels, id
