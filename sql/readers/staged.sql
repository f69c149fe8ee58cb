-- Reads the rows that Python wrote to $file, one JSON array of texts on each line.
select from_json(json, '["varchar"]') as cells
from read_json_objects($file, format = 'newline_delimited', hive_partitioning = false)
