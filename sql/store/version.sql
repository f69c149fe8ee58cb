-- The format of the results tables.
-- Placeholders: schema.
select max(version) from $schema.sqlfs_format
