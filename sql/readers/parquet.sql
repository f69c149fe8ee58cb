-- Scans Parquet files, matching their columns by name. It follows FROM without brackets, which
-- would hide the virtual column file_row_number.
-- $files: their paths; $partitioned: whether folders named key=value are columns.
-- Output: their columns.
read_parquet([$files], hive_partitioning = $partitioned, union_by_name = true)
