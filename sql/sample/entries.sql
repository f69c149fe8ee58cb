-- A list column laid end to end.
-- Placeholders: drawn; items (position and value); first (the index of its first input); inputs.
-- Output: id, input, value, weight (in 64ths, so that its sums are exact).
select id, position + $first as input, value, weight
from (select id, ceil(64 * weight) as weight, $items from $drawn) as items
where position < $inputs
