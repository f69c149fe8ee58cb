-- Splits units, each a group or else a row, into stratified halves several times.
-- Placeholders: rows (a table of unit and stratum); halves (each a half.sql).
-- Output: part0, part1, ... (0 or 1), in the order of unit.
select $halves
from (select unit, min(stratum) as stratum from $rows group by unit) as units
order by unit asc
