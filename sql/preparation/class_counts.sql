-- The target's values and how often each occurs, missing included.
-- Placeholders: table; value (the target); most (a cap, so that a key column is not fetched).
-- Output: value, n.
select value, count(*) as n
from (select $value as value from $table) as targets
group by value
limit $most
