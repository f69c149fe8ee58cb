-- How many groups a subset has.
-- Placeholders: table (encode); keys (aliased).
select count(*) from (select distinct $keys from $table) as groups
