-- Scans Parquet files, matching their columns by name.
-- $files: their paths; $partitioned: whether folders named key=value are columns.
-- Output: their columns.
select * from read_parquet([$files], hive_partitioning = $partitioned, union_by_name = true)
