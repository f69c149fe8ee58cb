-- As value_sums, where the rows of one part err alike. Those that share a value are taken as one,
-- so that only pairs from different parts count.
-- Placeholders: by_part (value_sums); keys; totals; square.
select
    which,
    $totals,
    sum(square) as squares,
    sum(square * square) as fourths,
    sum(size) as size,
    sum(size * size) as size_squares
from (select *, $square as square from ($by_part) as by_part) as squared
group by which, $keys
