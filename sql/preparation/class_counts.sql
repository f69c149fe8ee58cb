-- The target's values and how often each occurs, missing included.
-- Placeholders: rows (with value and frequency); most (a cap, so that a key column is not fetched).
-- Output: value, n (rows stood for), stored.
select value, cast(sum(frequency) as bigint) as n, count(*) as stored
from ($rows) as targets
group by value
limit $most
