-- Each pattern's codes, in the order of the inputs. Stored first, the lists are sorted in parallel.
-- Placeholders: coded.
-- Output: id, codes, log_weight (summed over its values, in 1/64 nats).
with unsorted as materialized (
    select id, list(code) as codes, sum(floor(64 * ln(weight))) as log_weight
    from ($coded) as coded
    group by id
)

select id, list_sort(codes, 'asc') as codes, log_weight
from unsorted
