-- Each entry's code: its input, coarse bin and fine bin in one integer.
-- Placeholders: entries; bins; coarse_unit, input_unit (the place values in a code).
-- Output: id, code, weight (of all rows with that value).
select /*+ broadcast(bins) */
    id, entries.input * cast($input_unit as bigint) + coarse * $coarse_unit + fine as code, bins.weight
from ($entries) as entries
inner join $bins as bins
    on entries.input = bins.input and entries.value is not distinct from bins.value
