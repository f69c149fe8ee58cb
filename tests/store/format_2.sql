-- What sqlfs 0.2 made of the database of format_1.sql, and a run of its own.
alter table sqlfs_runs add column task varchar default 'classification';
alter table sqlfs_runs add column d2 double;
alter table sqlfs_features add column gain double;
alter table sqlfs_features add column gain_alone double;
alter table sqlfs_features add column substitutes varchar[];
alter table sqlfs_features add column drift double;
alter table sqlfs_features add column parts varchar[];
alter table sqlfs_subsets alter column inconsistent_rows drop not null;
alter table sqlfs_subsets alter column inconsistency_rate drop not null;
alter table sqlfs_subsets add column d2 double;
alter table sqlfs_validation alter column accuracy drop not null;
alter table sqlfs_validation add column d2 double;
alter table sqlfs_validation add column log_loss double;
alter table sqlfs_validation add column auc double;
alter table sqlfs_validation add column balanced_accuracy double;
alter table sqlfs_validation add column mae double;
alter table sqlfs_validation add column d2_low double;
alter table sqlfs_validation add column d2_high double;
alter table sqlfs_validation add column difference_low double;
alter table sqlfs_validation add column difference_high double;

create table sqlfs_effects (
    run_id integer not null,
    name varchar not null,
    position integer not null,
    bin varchar not null,
    rows bigint not null,
    class varchar,
    target_mean double not null
);

create or replace view sqlfs_latest as
select *
from sqlfs_features
where run_id = (select max(run_id) from sqlfs_runs where command in ('select', 'rank'))
order by position asc;

update sqlfs_format set version = 2;

insert into sqlfs_runs
select * replace (
    4 as run_id, '0.2.0' as version, 'regression' as task, 0.75 as d2, null as inconsistent_rows,
    0.2 as inconsistency_rate, 0.2 as baseline_rate
)
from sqlfs_runs
where run_id = 1;

insert into sqlfs_features (
    run_id, position, name, kind, status, reason, rank, gain, gain_alone, substitutes, parts
)
values
(4, 1, 'a', 'numeric', 'selected', 'adds 75%', 1, 0.75, 0.75, ['b'], []),
(4, 2, 'b', 'numeric', 'dropped', 'follows a', null, null, 0.7, [], []);

insert into sqlfs_subsets values (4, 0, [], null, 1, 0), (4, 1, ['a'], null, 0.2, 0.75);
insert into sqlfs_effects values (4, 'a', 1, '0', 30, null, 0.1), (4, 'a', 2, '1', 30, null, 0.9);
