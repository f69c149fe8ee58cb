-- How many different values each column has.
-- Placeholders: stack.
-- Output: feature, n.
select feature, count(*) as n
from (select distinct feature, value from ($stack) as stacked) as different
group by feature
