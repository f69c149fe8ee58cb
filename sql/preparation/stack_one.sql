-- One column in the shape of stack_by_unpivot: on tall tables, a scan for each is faster.
-- Placeholders: feature; rows (labelled_rows with one value, named value).
-- Output: feature, value (never NULL), label, frequency.
select $feature as feature, value, label, frequency
from ($rows) as one_column
where value is not null
