-- A database as sqlfs 0.1 left it: its tables, and one run of each kind.
create table sqlfs_format (
    version integer not null,
    last_run_id integer not null
);

create table sqlfs_runs (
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
    warnings varchar[] not null
);

create table sqlfs_features (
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
    rank integer
);

create table sqlfs_generations (
    run_id integer not null,
    generation integer not null,
    stage varchar not null,
    best_fitness double not null,
    mean_fitness double not null,
    size integer not null,
    evaluations bigint not null
);

create table sqlfs_subsets (
    run_id integer not null,
    size integer not null,
    columns varchar[] not null,
    inconsistent_rows bigint not null,
    inconsistency_rate double not null
);

create table sqlfs_validation (
    run_id integer not null,
    position integer not null,
    fold integer not null,
    variant varchar not null,
    accuracy double not null,
    nodes integer,
    columns varchar[] not null,
    p_value double,
    f_p_value double
);

create view sqlfs_latest as
select *
from sqlfs_features
where run_id = (select max(run_id) from sqlfs_runs where command in ('select', 'rank'))
order by position asc;

create table clients as select i % 2 as a, i % 3 as b, i % 2 = 0 as y from range(60) as t(i);
insert into sqlfs_format values (1, 4);

insert into sqlfs_runs by name
select
    *, 'old.duckdb' as source, 'this database' as source_kind, '"clients"' as source_table,
    'y' as target, '{}' as options, 0 as seed, '0.1.0' as version, 0.5 as seconds, 60 as rows,
    timestamp '2025-03-04 05:06' as started_at, 'finished' as stopped, ['Mind.'] as warnings
from (
    values
    (1, 'select', 'ga', null, ['a'], 0, 0, 0, true, 1, 'None will do.'),
    (2, 'rank', 'merit', 60, ['a'], null, null, null, null, null, null),
    (3, 'validate', 'ga', 60, null, null, null, null, null, null, null)
) as t(
    run_id, command, method, sampled_rows, selected, inconsistent_rows, inconsistency_rate,
    baseline_rate, proven_minimal, lower_bound, proof
);

insert into sqlfs_features values
(1, 1, 'a', 'numeric', 'selected', 'needed', [0.5], 30, null, null, null, null, null),
(1, 2, 'b', 'numeric', 'dropped', 'chance', null, null, null, null, null, null, null),
(2, 1, 'a', 'numeric', 'selected', 'beyond chance', null, null, 9, 0.5, 0.1, 0.2, 1),
(2, 2, 'b', 'numeric', 'dropped', 'chance', null, null, 3, 0.0, 0.1, 0.2, 2);

insert into sqlfs_generations values (1, 0, 'core', -9, -3, 1, 4);
insert into sqlfs_subsets values (1, 0, [], 30, 0.5), (1, 1, ['a'], 0, 0);

insert into sqlfs_validation values
(3, 1, 1, 'all', 0.9, 5, ['a', 'b'], null, null),
(3, 2, 1, 'selected', 1, 3, ['a'], 0.3, 0.01),
(3, 3, 1, 'majority', 0.5, 1, [], 0, 0);
