-- Adds rows to one results table.
-- Placeholders: schema; table; columns; rows.
insert into $schema.$table ($columns) values $rows
