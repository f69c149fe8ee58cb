-- Numbers the drawn rows, so that their columns can be fetched in several statements.
-- Placeholders: rows.
select *, row_number() over (order by quota asc) as row_index
from ($rows) as drawn
