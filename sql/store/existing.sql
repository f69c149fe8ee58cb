-- The tables and views that already carry one of our names.
-- Placeholders: names.
-- Output: name, comment, columns (their names, in order).
select lower(table_name), any_value(table_comment), list(column_name order by ordinal_position asc)
from information_schema.tables
inner join information_schema.columns using (table_catalog, table_schema, table_name)
where table_catalog = current_database()
    and table_schema = 'main'
    and lower(table_name) in ($names)
group by table_name
