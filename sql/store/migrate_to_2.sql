-- What format 2 changed besides adding columns: a numeric target has none of these figures.
-- Placeholders: schema.
alter table if exists $schema.sqlfs_subsets alter column inconsistent_rows drop not null;
alter table if exists $schema.sqlfs_subsets alter column inconsistency_rate drop not null;
alter table if exists $schema.sqlfs_validation alter column accuracy drop not null
