-- A sample of a large table. Equal rows are drawn by number, not all or none. Both steps
-- aggregate before they shuffle, and only the drawn rows are grouped by all their values.
-- Placeholders: rows (the values, with fingerprint and expected, the mean number of times that a
-- row is drawn; it is scanned twice); hash (from 0 to 1, by fingerprint); values (their names).
-- Output: the values, quota (how often they are drawn).
with promising as (
    select fingerprint as drawn
    from ($rows) as labelled
    group by fingerprint
    having sum(expected) + $hash >= 1
)

select $values, floor(sum(expected) + $hash) as quota
from ($rows) as labelled
inner join promising on fingerprint = drawn
group by fingerprint, $values
