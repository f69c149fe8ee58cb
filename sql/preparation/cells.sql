-- The class counts at each value of some columns: all that a discretiser needs.
-- Placeholders: stack.
-- Output: feature, value, label, n.
select feature, value, label, cast(sum(frequency) as bigint) as n
from ($stack) as stacked
group by feature, value, label
