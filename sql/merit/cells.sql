-- Numbers the rows by their contents, so that no later step depends on the order they came in.
-- Placeholders: rows (scale); fields (their names); order (the same, each with asc).
-- Output: the fields, label, cell (shared by rows with equal fields), place (equal to cell in
-- one row of each cell).
select $fields, label, rank() over by_contents as cell, row_number() over by_contents as place
from ($rows) as scaled
window by_contents as (order by $order)
