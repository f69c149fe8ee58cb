-- Groups each column's cells by the way they are written.
-- $cells: a relation of text cells; $special: whether an option names the cell `raw`;
-- $tidy: `raw` made tidy; $traits: for each trait its name if `cell` has it, else NULL.
-- Output: column's position, traits joined by |, number of cells, an example.
with kinds as (
    select
        position,
        raw,
        -- Numbers of one kind have the same traits, so one example stands for them all.
        case
            when $special then null
            when regexp_full_match(raw, '-?(0|[1-9]\d{0,17})') then 'whole'
            when not regexp_full_match(raw, '-?(0|[1-9]\d{0,8})[.,]\d{0,5}[1-9]\d*(e-\d\d?|e\+00)?')
                then null
            when regexp_full_match(raw, '-?[1-9]\d{0,2}[.,]\d{3}')
                then if(contains(raw, '.'), '1.234', '1,234')
            else if(contains(raw, '.'), '0.5', '0,5')
        end as kind
    from (
        select coalesce(unnest(cells), '') as raw, generate_subscripts(cells, 1) - 1 as position
        from $cells
    )
),

examples as (
    select position, count(*) as cells, min(raw) as example
    from kinds
    group by position, kind, case when kind is null then raw end
),

tidied as (
    select position, cells, raw, $tidy as cell
    from (select position, cells, example as raw from examples)
)

select position, concat_ws('|', $traits) as traits, sum(cells), min(cell)
from tidied
group by position, traits
