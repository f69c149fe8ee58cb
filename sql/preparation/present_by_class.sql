-- How many rows of each class have a value in each column.
-- Placeholders: stack.
-- Output: feature, label, n.
select feature, label, cast(sum(frequency) as bigint) as n
from ($stack) as stacked
group by feature, label
