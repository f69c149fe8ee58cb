-- Reads a file's JSON objects as text, so that its columns are typed like those of a CSV file.
-- $file: the file; $pointers: a JSON pointer for each key.
select json_extract_string(json, [$pointers]) as cells
from read_json_objects($file, format = 'auto', hive_partitioning = false)
