-- Aggregates of many columns in one scan.
-- Placeholders: aggregates; rows (labelled_rows).
-- Output: one row, with the aggregates in order.
select $aggregates
from ($rows) as labelled
