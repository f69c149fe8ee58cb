-- Splits rows into stratified halves several times. A unit, which stays together, is a group or
-- else a row. Rows are numbered by their values, so the order they came in cannot matter.
-- Placeholders: rows; order (the values, ascending); group (a value, or NULL); halves (each a
-- row_number over the units, modulo 2, aliased part0, part1, ...).
-- Output: the rows, with row_index (their number) and part0, part1, ...
with numbered as (
    select *, row_number() over (order by $order) as row_index
    from ($rows) as labelled
),

grouped as (
    select
        *,
        case
            when $group is null then row_index else min(row_index) over (partition by $group)
        end as unit
    from numbered
),

halves as (
    select unit as halved, $halves
    from (select unit, min(label) as label from grouped group by unit) as units
)

select *
from grouped
inner join halves on unit = halved
