-- The rows in each bin of a column.
-- Placeholders: rows (with frequency, and the bin as s0).
-- Output: bin, rows.
select cast(s0 as integer), cast(sum(frequency) as double) from ($rows) group by all
