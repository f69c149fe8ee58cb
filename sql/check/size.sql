-- How many rows there are, and how many an average row's group has. A row without one is alone.
-- Placeholders: rows (with frequency and cluster).
-- Output: rows, size.
select sum(n), sum(case when cluster is null then n else n * n end) / sum(n)
from (select cluster, cast(sum(frequency) as double) as n from ($rows) group by cluster)
