-- standalone, for a numeric target: the share of its sum of squares that lies within the groups.
-- Placeholders: table; values (aliased); keys (their names); target; has_label; frequency; mass.
-- Output: inconsistent_rows (NULL), inconsistency_rate, rows.
with labelled as (
    select
        $values,
        $target as y,
        $frequency as frequency,
        cast($mass as double) as mass
    from $table
    where $has_label
),

centred as (
    select
        frequency,
        mass,
        y - sum(mass * y) over () / sum(mass) over () as from_all,
        y - sum(mass * y) over alike / sum(mass) over alike as from_group
    from labelled
    window alike as (partition by $keys)
)

select
    cast(null as bigint) as inconsistent_rows,
    sum(mass * from_group * from_group) / sum(mass * from_all * from_all) as inconsistency_rate,
    cast(sum(frequency) as bigint) as rows
from centred
