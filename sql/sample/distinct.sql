-- One row of each pattern.
-- Placeholders: drawn (values).
-- Output: as values.
select *
from (select *, row_number() over (partition by id order by n asc) as copy from ($drawn) as drawn) as t
where copy = 1
