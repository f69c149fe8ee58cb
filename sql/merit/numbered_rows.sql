-- Numbers the rows by their contents, so that no later step depends on the order they came in.
-- Placeholders: rows (scaled_rows); columns (their names); order (the same, each with asc).
-- Output: the columns, label, content_id (shared by rows with equal columns), is_first (true in
-- one of those rows).
select
    $columns,
    label,
    rank() over by_contents as content_id,
    rank() over by_contents = row_number() over by_contents as is_first
from ($rows) as scaled
window by_contents as (order by $order)
