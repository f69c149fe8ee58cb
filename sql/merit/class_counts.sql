-- Placeholders: rows (numbered_rows, as a table).
-- Output: label, its rows, its different rows.
select label, count(*), count(case when row_id = content_id then 1 end)
from $rows
group by label
