-- Permutes the classes, samples query rows class by class, and merges rows that are then equal.
-- Placeholders: rows (numbered_rows, as a table); columns (names); classes (rows of label, size,
-- quota); positions (aliased: a row's `turn` in its class, and its position in each permutation);
-- permuted (aliased: its class in each); labels (their names);
-- id_hash (by `first_row`); batch, is_pivot (by `content_id`).
-- Output: id (from 0, query points first, in random order), the labels, n (rows merged),
-- query_rows (among them), weight (the rows that those stand for), the columns, batch, is_pivot.
with classes as (
    select * from (values $classes) as listed (label, size, quota)
),

numbered as (
    select content_id, label, row_number() over (order by content_id asc, label asc) as row_id
    from $rows
),

drawn as (
    select content_id, row_id, $permuted, case when turn <= quota then 1 else 0 end as is_query
    from (select *, $positions from numbered) as positioned
    inner join classes using (label)
),

merged as (
    select content_id, $labels, count(*) as n, sum(is_query) as query_rows, min(row_id) as first_row
    from drawn
    group by content_id, $labels
),

points as (
    select
        content_id,
        cast(
            row_number() over (order by least(query_rows, 1) desc, $id_hash asc, first_row asc) - 1
            as integer
        ) as id,
        $labels,
        n,
        cast(query_rows as bigint) as query_rows,
        cast(query_rows as double) * size / quota as weight
    from merged
    inner join classes on label0 = label
)

select points.*, $columns, $batch as batch, $is_pivot as is_pivot
from points
inner join (select content_id as same_id, $columns from $rows where is_first) as contents
    on content_id = same_id
order by $labels, id
