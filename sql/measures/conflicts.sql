-- Pairs of groups that have different majority classes but match on a subset, as the bits in which
-- they differ. Only pairs adjacent in sorted order: they differ little, so they constrain the most.
-- Placeholders: table (sole_majorities); keys (the subset's); order (the words, ascending);
-- previous (each word's lag, aliased); differences (aliased); names (of the differences);
-- distance (their bit count); most.
-- Output: d0, d1, ...
with neighbours as (
    select *, $previous, lag(label) over alike as previous_label
    from $table
    window alike as (partition by $keys order by $order)
),

conflicts as (
    select distinct $differences
    from neighbours
    where label <> previous_label
)

select *
from conflicts
order by $distance asc, $names
limit $most
