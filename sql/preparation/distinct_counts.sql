-- How many different values each column has, the commonest, and their range.
-- Placeholders: stack.
-- Output: feature, rows with a value, levels, mode (any one on a tie), its rows, low, high.
select feature, cast(sum(n) as bigint), count(*), max_by(value, n), max(n), min(value), max(value)
from (select feature, value, count(*) as n from ($stack) as stacked group by feature, value) as counted
group by feature
