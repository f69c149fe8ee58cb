-- merit/pairs for Spark, which ignores `offset 0` and would copy the whole distance into each test
-- of a later filter. It moves no filter past spark_partition_id().
-- Placeholders and output: as merit/pairs.
select seeker, other, $rough + 0 * spark_partition_id() as rough, $names
from (
    select /*+ broadcast(a) */ a.id as seeker, b.id as other, $gaps, $carried
    from ($others) as b
    cross join ($seekers) as a
) as gaps
