-- The inconsistency of one subset on the user's own table, for the user to read and run.
-- Placeholders: table; values (aliased); keys (their names); target (the label); has_label;
-- frequency; mass; weight (by label).
-- Output: inconsistent_rows, inconsistency_rate, rows.
with labelled as (
    select
        $values,
        $target as label,
        $frequency as frequency,
        $mass as mass
    from $table
    where $has_label
),

class_counts as (
    select $keys, label, sum(frequency) as n, cast(sum(mass) as double) * $weight as weighted
    from labelled
    group by $keys, label
),

group_counts as (
    select sum(n) as n, sum(weighted) as weighted, sum(weighted) - max(weighted) as inconsistent
    from class_counts
    group by $keys
)

select
    cast(round(sum(inconsistent) / sum(weighted) * sum(n)) as bigint) as inconsistent_rows,
    sum(inconsistent) / sum(weighted) as inconsistency_rate,
    cast(sum(n) as bigint) as rows
from group_counts
