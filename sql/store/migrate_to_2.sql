-- Takes the tables of format 1 to format 2; create.sql then adds what is missing.
-- DuckDB 1.5 fills a default that is a list by an UPDATE, after which it cannot alter the table.
-- Placeholders: schema.
alter table if exists $schema.sqlfs_runs add column if not exists task varchar default 'classification';
alter table if exists $schema.sqlfs_runs add column if not exists d2 double;

alter table if exists $schema.sqlfs_features add column if not exists gain double;
alter table if exists $schema.sqlfs_features add column if not exists gain_alone double;
alter table if exists $schema.sqlfs_features add column if not exists substitutes varchar[];
alter table if exists $schema.sqlfs_features add column if not exists drift double;
alter table if exists $schema.sqlfs_features add column if not exists parts varchar[];

alter table if exists $schema.sqlfs_subsets alter column inconsistent_rows drop not null;
alter table if exists $schema.sqlfs_subsets alter column inconsistency_rate drop not null;
alter table if exists $schema.sqlfs_subsets add column if not exists d2 double;

alter table if exists $schema.sqlfs_validation alter column accuracy drop not null;
alter table if exists $schema.sqlfs_validation add column if not exists d2 double;
alter table if exists $schema.sqlfs_validation add column if not exists log_loss double;
alter table if exists $schema.sqlfs_validation add column if not exists auc double;
alter table if exists $schema.sqlfs_validation add column if not exists balanced_accuracy double;
alter table if exists $schema.sqlfs_validation add column if not exists mae double;
alter table if exists $schema.sqlfs_validation add column if not exists d2_low double;
alter table if exists $schema.sqlfs_validation add column if not exists d2_high double;
alter table if exists $schema.sqlfs_validation add column if not exists difference_low double;
alter table if exists $schema.sqlfs_validation add column if not exists difference_high double
