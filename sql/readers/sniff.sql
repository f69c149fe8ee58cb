-- Asks DuckDB's sniffer whether some lines are a table from the first of them on.
-- $file: a file with those lines.
-- Output: delimiter, quote and escape; no row if the lines have one column.
select delimiter, quote, escape
from sniff_csv(
    $file, skip = 0, header = false, comment = '', auto_type_candidates = ['varchar'],
    sample_size = 20
)
where len(columns) > 1
