-- Finds the rows of $table whose first of $texts matches $total, or else a last row without text.
-- Output: each one's number, label, whether it is the last, and its $numbers.
select row, label, row = (select count(*) from $table) as is_last, * exclude (row, label)
from (select row_number() over () as row, coalesce($texts) as label, $numbers from $table)
where regexp_full_match(label, '$total')
    or (is_last and label is null)
qualify rank() over (order by label is null) = 1
order by row
