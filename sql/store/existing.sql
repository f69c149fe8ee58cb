-- The tables and views that already carry one of our names, with their comments.
-- Placeholders: names.
-- Output: name, comment.
select lower(table_name), table_comment
from information_schema.tables
where table_catalog = current_database()
    and table_schema = 'main'
    and lower(table_name) in ($names)
