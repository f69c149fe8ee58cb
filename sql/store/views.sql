-- The views over the results tables. They name no catalog, so they survive a renaming of the file.
-- Placeholders: schema (with its catalog); changes (changes.sql, of previous_runs.sql).
create or replace view $schema.sqlfs_latest as
select *
from sqlfs_features
where run_id = (select max(run_id) from sqlfs_runs where command in ('select', 'rank'))
order by position asc;

create or replace view $schema.sqlfs_changes as
select
    changes.run_id, previous_run_id, later.target, name, change, reason, reason_before,
    later.d2, earlier.d2 as d2_before
from ($changes) as changes
inner join sqlfs_runs as later on later.run_id = changes.run_id
inner join sqlfs_runs as earlier on earlier.run_id = previous_run_id
order by changes.run_id asc, change asc, rank asc, name asc;

create or replace view $schema.sqlfs_scorecard as
with places as (
    select run_id, term, bins, unnest(bins) as bin, generate_subscripts(bins, 1) as axis
    from sqlfs_points
),

labels as (
    select
        run_id, term, bins,
        case when bool_or(kind = 'slope') then 'slope' else 'lookup' end as kind,
        string_agg(
            name || coalesce(' (' || part || ')', '')
            || coalesce(' - ' || coalesce(nullif(factor, 1) || ' * ', '') || minus, ''),
            ' & ' order by axis asc
        ) as feature,
        string_agg(label, ' & ' order by axis asc) as bin,
        case when count(*) = 1 then min(low) end as low,
        case when count(*) = 1 then min(high) end as high,
        min(centre) as centre
    from places
    inner join sqlfs_bins using (run_id, term, axis, bin)
    group by run_id, term, bins
),

by_class as (
    select run_id, term, bins, unnest(classes) as class, unnest(points) as points
    from sqlfs_points
    inner join sqlfs_runs using (run_id)
    where run_id not in (select run_id from sqlfs_loadings)
    union all
    select run_id, term, bins, class, list_dot_product(points, loadings)
    from sqlfs_points
    inner join sqlfs_loadings using (run_id)
)

select
    run_id, term, coalesce(kind, 'constant') as kind, feature, bin, low, high, centre,
    class, points, bins
from by_class
left join labels using (run_id, term, bins)
