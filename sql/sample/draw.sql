-- Poisson sampling of equal rows, all or none, so that the order of the rows cannot matter. Rows
-- whose hashes collide are only drawn together; their values tell them apart later.
-- A row's copies raise its chance, but by no more than the factor `reach`. Rows that even so have
-- no chance are only counted, in buckets, which keeps the hash table small.
-- Placeholders: rows (labelled_rows with id, a hash of the row, frequency and rare, 0 or 1);
-- rate (of a row, by label and rare); uniform (from 0 to 1, by id); reach; buckets (how many);
-- name (a prefix that none of the user's columns has).
-- Output: id (negative for a bucket), rate (a row's), stored (how many rows have the id).
select
    id as ${name}_id,
    case when n <= $reach or $reach * rate >= 1 then rate else rate * $reach / n end as ${name}_rate,
    stored
from (
    select id, max(rate) as rate, cast(sum(frequency) as double) as n, count(*) as stored
    from (
        select case when uniform < $reach * rate then id else -1 - id % $buckets end as id, rate, frequency
        from (select id, $uniform as uniform, $rate as rate, frequency from ($rows) as labelled) as rated
    ) as screened
    group by id
) as patterns
where case when id < 0 then true else $uniform < n * rate end
