-- The different values of columns that have few. A long text comes back as NULL.
-- Placeholders: stack; longest (in characters).
-- Output: feature, value.
select feature, case when length(cast(value as string)) <= $longest then value end as value
from (select distinct feature, value from ($stack) as stacked) as different
