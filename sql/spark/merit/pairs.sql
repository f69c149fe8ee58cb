-- merit/pairs for Spark, which ignores `offset 0` and would copy the whole distance into each test
-- of a later filter. It moves no filter past spark_partition_id().
-- Placeholders and output: as merit/pairs.
select query_id, other_id, $distance + 0 * spark_partition_id() as approx, $names
from (
    select /*+ broadcast(a) */ a.id as query_id, b.id as other_id, $differences, $carried
    from ($others) as b
    cross join ($queries) as a
) as differences
