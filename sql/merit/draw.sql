-- Shuffles the classes, samples the seekers class by class, and merges rows that are then equal.
-- Placeholders: cells; classes (rows of label, k, size, quota); shuffled (the class that a row's
-- `ticket` gives it); ticket_lot, turn_lot (from 0 to 1, by `copy`); id_lot (by `first_copy`).
-- Output: id (from 0, seekers first, in random order), cell, label, shuffled, n (rows merged),
-- seekers (how many of them), weight (the rows they stand for), k, shuffled_k.
with classes as (
    select * from (values $classes) as listed (label, k, size, quota)
),

copies as (
    select cell, label, row_number() over (order by cell asc, label asc) as copy
    from $cells
),

drawn as (
    select
        cell,
        label,
        copy,
        row_number() over (order by $ticket_lot asc, copy asc) as ticket,
        row_number() over (partition by label order by $turn_lot asc, copy asc) as turn
    from copies
),

dealt as (
    select drawn.*, $shuffled as shuffled, case when turn <= quota then 1 else 0 end as seeks
    from drawn
    inner join classes on drawn.label = classes.label
),

merged as (
    select cell, label, shuffled, count(*) as n, sum(seeks) as seekers, min(copy) as first_copy
    from dealt
    group by cell, label, shuffled
)

select
    cast(
        row_number() over (order by least(seekers, 1) desc, $id_lot asc, first_copy asc) - 1
        as integer
    ) as id,
    cell,
    merged.label,
    shuffled,
    n,
    cast(seekers as bigint) as seekers,
    cast(seekers as double) * own.size / own.quota as weight,
    own.k,
    other.k as shuffled_k
from merged
inner join classes as own on merged.label = own.label
inner join classes as other on merged.shuffled = other.label
