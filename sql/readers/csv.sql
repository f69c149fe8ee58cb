-- Reads a delimited file as text, guessing nothing and failing on any odd row.
-- $file, $delimiter, $header, $compression: as for read_csv; $columns: c0: 'varchar', ...
-- Output: c0, c1, ... and the list of these cells, for each row that is not empty.
select *, [*columns(*)] as cells
from read_csv(
    $file, columns = {$columns}, delim = $delimiter, header = $header, compression = '$compression',
    auto_detect = false, strict_mode = true, hive_partitioning = false, quote = '"', escape = '"',
    -- Surplus fields that equal the null string would be dropped, so it is one that no cell has.
    nullstr = chr(1), allow_quoted_nulls = false
)
where if(regexp_matches(c0, '[^\s\pZ]'), true, regexp_matches(concat(*columns(*)), '[^\s\pZ]'))
