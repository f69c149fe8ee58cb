-- What sqlfs 0.3 made of the database of format_2.sql, with a model for its last run.
alter table sqlfs_runs add column d2_low double;
alter table sqlfs_runs add column d2_high double;
alter table sqlfs_runs add column drifts_along varchar;
alter table sqlfs_runs add column cost double;
alter table sqlfs_runs add column classes varchar[];
alter table sqlfs_features add column frequency double;
alter table sqlfs_features add column d2_lost double;
alter table sqlfs_features add column found_with varchar[];
alter table sqlfs_features add column sql_type varchar;
alter table sqlfs_subsets add column d2_low double;
alter table sqlfs_subsets add column d2_high double;
alter table sqlfs_subsets add column cost double;
alter table sqlfs_effects add column low double;
alter table sqlfs_effects add column high double;

create table sqlfs_bins (
    run_id integer not null,
    term integer not null,
    axis integer not null,
    name varchar not null,
    part varchar,
    bin integer not null,
    kind varchar not null,
    label varchar not null,
    low double,
    high double,
    centre double,
    value varchar
);
comment on table sqlfs_bins is 'sqlfs: the bins of each term of a run''s model';

create table sqlfs_points (
    run_id integer not null,
    term integer not null,
    bins integer[] not null,
    points double[] not null
);
comment on table sqlfs_points is 'sqlfs: the model''s points; a combination not listed has none';

create or replace view sqlfs_latest as
select *
from sqlfs_features
where run_id = (select max(run_id) from sqlfs_runs where command in ('select', 'rank'))
order by position asc;

create or replace view sqlfs_scorecard as
with places as (
    select run_id, term, bins, unnest(bins) as bin, generate_subscripts(bins, 1) as axis
    from sqlfs_points
),

labels as (
    select
        run_id, term, bins,
        case when bool_or(kind = 'slope') then 'slope' else 'lookup' end as kind,
        string_agg(name || coalesce(' (' || part || ')', ''), ' & ' order by axis asc) as feature,
        string_agg(label, ' & ' order by axis asc) as bin,
        case when count(*) = 1 then min(low) end as low,
        case when count(*) = 1 then min(high) end as high,
        min(centre) as centre
    from places
    inner join sqlfs_bins using (run_id, term, axis, bin)
    group by run_id, term, bins
)

select
    run_id, term, coalesce(kind, 'constant') as kind, feature, bin, low, high, centre,
    unnest(classes) as class, unnest(points) as points, bins
from sqlfs_points
inner join sqlfs_runs using (run_id)
left join labels using (run_id, term, bins);

comment on view sqlfs_latest is 'sqlfs: the columns of the newest select or rank run';
comment on view sqlfs_scorecard is 'sqlfs: each model''s points by bin and class, in words';

update sqlfs_format set version = 3;
update sqlfs_runs set d2_low = 0.7, d2_high = 0.8, classes = [] where run_id = 4;
insert into sqlfs_bins values (4, 1, 1, 'a', null, 0, 'slope', 'per unit', 0, 1, 0.5, null);
insert into sqlfs_points values (4, 0, [], [0.5]), (4, 1, [0], [0.75]);
