-- As value_sums, where the rows of one part err alike. Those that share a value are taken as one,
-- so that only pairs from different parts count.
-- Placeholders: those of value_sums, with part in the rows and the sets; keys (the columns).
with by_part as (
    select $which as which, $keys, $totals, sum(size) as part_size
    from ($rows) as residuals
    group by grouping sets ($sets)
)

select
    which,
    $totals,
    sum(square) as squares,
    sum(square * square) as fourths,
    sum(part_size) as size,
    sum(part_size * part_size) as size_squares
from (select *, $square as square from by_part) as squared
group by which, $keys
