-- How large a table is. Reading it also fills its cache or checkpoint.
-- Placeholders: table.
-- Output: rows, and how many partitions hold any.
select coalesce(sum(n), 0), count(*)
from (
    select count(*) as n
    from (select spark_partition_id() as part from $table) as placed
    group by part
) as parts
