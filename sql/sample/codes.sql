-- Each pattern's codes, in the order of the inputs.
-- Placeholders: coded; codes (their sorted list).
-- Output: id, codes, log_weight (summed over its values, in 1/64 nats).
select id, $codes as codes, sum(floor(64 * ln(weight))) as log_weight
from ($coded) as coded
group by id
