-- How many different values each column has, and the commonest.
-- Placeholders: stack.
-- Output: feature, levels, mode (any one on a tie), its rows.
select feature, count(*) as levels, max_by(value, n) as mode, max(n) as n
from (select feature, value, count(*) as n from ($stack) as stacked group by feature, value) as counted
group by feature
