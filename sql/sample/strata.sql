-- The size of each stratum: the rows of a class, with or without a rare value.
-- Placeholders: patterns.
-- Output: stratum, patterns, n, stored (the most of one pattern).
select 2 * label + rare as stratum, count(*) as patterns, cast(sum(n) as bigint) as n, max(stored)
from $patterns
group by 2 * label + rare
