-- Splits rows by time into tenths. Rows of the same moment stay together.
-- Placeholders: rows; order (the values, ascending); time (a value).
-- Output: the rows that have a time, with row_index (their number) and part0 (the tenth, 0 to 9).
select
    *,
    row_number() over (order by $order) as row_index,
    cast(
        floor(cast(10 * (rank() over (order by $time asc) - 1) as double) / count(*) over ())
        as integer
    ) as part0
from ($rows) as labelled
where $time is not null
