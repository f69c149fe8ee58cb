-- Pairs of groups with different majorities that a subset merges, as the bits they differ in.
-- Neighbours in sorted order are alike, so their differences are few and say much.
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
