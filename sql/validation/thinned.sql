-- A share of a large table's rows. Equal rows are drawn by number, not all or none.
-- Placeholders: rows (labelled_rows with a fingerprint; it is scanned twice); share; seeded_hash (from 0
-- to 1, by fingerprint); order (the values, ascending); values (their names).
-- Output: the values, label.
with quotas as (
    select fingerprint as drawn, floor(count(*) * $share + $seeded_hash) as quota
    from ($rows) as labelled
    group by fingerprint
)

select $values, label
from (
    select *, row_number() over (partition by fingerprint order by $order) as occurrence
    from ($rows) as labelled
    inner join quotas on fingerprint = drawn and quota > 0
) as numbered
where occurrence <= quota
