-- As select.sql, for people to read. It takes no condition.
-- Placeholders: columns; table.
select $columns
from $table
