-- Reads a delimited file.
-- $file: its path. Output: its columns.
select * from read_csv(
    $file, sample_size = -1, hive_partitioning = false, nullstr = ['', ' ', '?', 'NA'],
    auto_type_candidates = ['bigint', 'double', 'date', 'timestamp', 'varchar']
)
