-- The results tables. The view names no catalog, so it survives a renaming of the file.
-- Placeholders: schema (with its catalog).
create table if not exists $schema.sqlfs_format (
    version integer not null,
    last_run_id integer not null
);

create table if not exists $schema.sqlfs_runs (
    run_id integer not null,
    command varchar not null,
    source varchar not null,
    source_kind varchar not null,
    source_table varchar,
    source_query varchar,
    target varchar not null,
    method varchar not null,
    options varchar not null,
    seed bigint not null,
    version varchar not null,
    started_at timestamp not null,
    seconds double not null,
    rows bigint not null,
    sampled_rows bigint,
    selected varchar[],
    inconsistent_rows bigint,
    inconsistency_rate double,
    baseline_rate double,
    proven_minimal boolean,
    lower_bound integer,
    proof varchar,
    stopped varchar not null,
    warnings varchar[] not null,
    task varchar default 'classification',
    d2 double
);

create table if not exists $schema.sqlfs_features (
    run_id integer not null,
    position integer not null,
    name varchar not null,
    kind varchar not null,
    status varchar not null,
    reason varchar not null,
    cut_points double[],
    rows_lost bigint,
    merit double,
    score double,
    standard_error double,
    chance_score double,
    rank integer,
    gain double,
    gain_alone double,
    substitutes varchar[],
    drift double,
    parts varchar[]
);

create table if not exists $schema.sqlfs_generations (
    run_id integer not null,
    generation integer not null,
    stage varchar not null,
    best_fitness double not null,
    mean_fitness double not null,
    size integer not null,
    evaluations bigint not null
);

create table if not exists $schema.sqlfs_subsets (
    run_id integer not null,
    size integer not null,
    columns varchar[] not null,
    inconsistent_rows bigint,
    inconsistency_rate double,
    d2 double
);

create table if not exists $schema.sqlfs_validation (
    run_id integer not null,
    position integer not null,
    fold integer not null,
    variant varchar not null,
    accuracy double,
    nodes integer,
    columns varchar[] not null,
    p_value double,
    f_p_value double,
    d2 double,
    log_loss double,
    auc double,
    balanced_accuracy double,
    mae double,
    d2_low double,
    d2_high double,
    difference_low double,
    difference_high double
);

create table if not exists $schema.sqlfs_effects (
    run_id integer not null,
    name varchar not null,
    position integer not null,
    bin varchar not null,
    rows bigint not null,
    class varchar,
    target_mean double not null
);

create or replace view $schema.sqlfs_latest as
select *
from sqlfs_features
where run_id = (select max(run_id) from sqlfs_runs where command in ('select', 'rank'))
order by position asc
