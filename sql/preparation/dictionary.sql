-- A code for each value of a column that has too many to spell out in a CASE.
-- Placeholders: rows (labelled_rows with one value, named value).
-- Output: value, code (0, 1, ... in the order of the values).
select value, row_number() over (order by value asc) - 1 as code
from (select distinct value from ($rows) as labelled where value is not null) as different
