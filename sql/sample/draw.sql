-- Poisson sampling of equal rows, all or none, so that the order of the rows cannot matter. Rows
-- whose hashes collide are only drawn together; their values tell them apart later.
-- Placeholders: rows (labelled_rows with id, a hash of the row, frequency and rare, 0 or 1);
-- rate (of a row, by label and rare); uniform (from 0 to 1, by id); name (a prefix that none of
-- the user's columns has).
-- Output: id, rate (a row's), stored (how many rows have the id).
select id as ${name}_id, rate as ${name}_rate, stored
from (
    select id, max($rate) as rate, cast(sum(frequency) as double) as n, count(*) as stored
    from ($rows) as labelled
    group by id
) as patterns
where $uniform < n * rate
