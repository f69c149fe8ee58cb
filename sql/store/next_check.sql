-- Takes the next check's number, and notes the format that the tables now have.
-- Placeholders: schema; version.
update $schema.sqlfs_format set version = $version;
select 1 + coalesce(max(check_id), 0) from $schema.sqlfs_checks
