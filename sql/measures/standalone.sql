-- The inconsistency of one subset on the user's own table, for the user to read and run.
-- Placeholders: table; values (aliased); keys (their names); label; has_label; weight (by label).
-- Output: inconsistent_rows, inconsistency_rate, rows.
with labelled as (
    select
        $values,
        $label as label
    from $table
    where $has_label
),

class_counts as (
    select $keys, label, count(*) as n, count(*) * $weight as weighted
    from labelled
    group by $keys, label
),

group_counts as (
    select sum(n) as n, sum(weighted) - max(weighted) as inconsistent
    from class_counts
    group by $keys
)

select
    cast(round(sum(inconsistent)) as bigint) as inconsistent_rows,
    cast(sum(inconsistent) as double) / sum(n) as inconsistency_rate,
    cast(sum(n) as bigint) as rows
from group_counts
