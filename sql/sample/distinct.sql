-- One row of each pattern.
-- Placeholders: drawn (draw).
-- Output: as draw.
select *
from (select *, row_number() over (partition by id order by n asc) as copy from ($drawn) as drawn) as t
where copy = 1
