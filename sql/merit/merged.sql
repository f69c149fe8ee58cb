-- Gives each row its class in each permutation, and merges the rows that are then equal.
-- Placeholders: shuffled (of strata); classes (rows of label, size, quota); positions (aliased
-- aggregates, one a permutation); permuted (aliased labels, from those); labels (their names).
-- Output: content_id, the labels, n (rows merged), query_rows (among them), weight (the rows that
-- those stand for), row_id (their least), stratum (1 for a query point, else 0).
with permuted as (
    select /*+ broadcast(classes) */
        content_id, row_id, $permuted, size, quota, cast(position0 <= quota as integer) as is_query
    from (
        select content_id, row_id, label, $positions
        from ($shuffled) as shuffled
        group by content_id, row_id, label
    ) as side_by_side
    inner join (values $classes) as classes (label, size, quota) using (label)
)

select
    content_id,
    $labels,
    count(*) as n,
    cast(sum(is_query) as bigint) as query_rows,
    cast(sum(is_query) as double) * size / quota as weight,
    min(row_id) as row_id,
    max(is_query) as stratum
from permuted
group by content_id, $labels, size, quota
