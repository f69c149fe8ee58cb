-- Shuffles the classes, samples the seekers class by class, and merges rows that are then equal.
-- Placeholders: cells; classes (rows of label, size, quota); tickets (aliased: a row's place in
-- each shuffle, each followed by a comma); dealt (aliased: its class in each labelling); labels
-- (their names); ks (aliased, from the labels); turn_hash (from 0 to 1, by `copy`); id_hash (by
-- `first_copy`).
-- Output: id (from 0, seekers first, in random order), cell, the labels, the ks, n (rows merged),
-- seekers (how many of them), weight (the rows that those stand for).
with classes as (
    select * from (values $classes) as listed (label, size, quota)
),

copies as (
    select cell, label, row_number() over (order by cell asc, label asc) as copy
    from $cells
),

drawn as (
    select
        *,
        $tickets
        row_number() over (partition by label order by $turn_hash asc, copy asc) as turn
    from copies
),

dealt as (
    select cell, copy, $dealt, case when turn <= quota then 1 else 0 end as seeks
    from drawn
    inner join classes using (label)
),

merged as (
    select cell, $labels, count(*) as n, sum(seeks) as seekers, min(copy) as first_copy
    from dealt
    group by cell, $labels
)

select
    cast(
        row_number() over (order by least(seekers, 1) desc, $id_hash asc, first_copy asc) - 1
        as integer
    ) as id,
    cell,
    $labels,
    $ks,
    n,
    cast(seekers as bigint) as seekers,
    cast(seekers as double) * size / quota as weight
from merged
inner join classes on label0 = label
