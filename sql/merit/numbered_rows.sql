-- Numbers the rows by their contents, so that no later step depends on the order they came in.
-- Each bucket is sorted on its own, so the numbers have gaps.
-- Placeholders: rows (as scaled_rows); columns (names); order (those and the label, each with
-- asc); checksum (from the same); buckets.
-- Output: the columns, label, row_id, content_id (the least row_id of equal rows).
select
    $columns,
    label,
    cast(row_number() over by_contents as bigint) * $buckets + bucket as row_id,
    cast(rank() over by_contents as bigint) * $buckets + bucket as content_id
from (select *, $checksum % $buckets as bucket from ($rows) as scaled) as bucketed
window by_contents as (partition by bucket order by $order)
