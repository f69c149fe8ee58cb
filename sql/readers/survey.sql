-- Groups the cells at some $positions (from 1) of the relation $cells by the way they are written.
-- $special: whether `raw` is a user's mark or date; $tidy: `raw` made tidy, as `written`;
-- $bound: that as a `cell` without the sign of a limit; $bare: `cell` as a plain `amount`;
-- $traits: for each trait its name if `cell` has it, else NULL;
-- $is_long: whether `raw` has digits that a DOUBLE would change.
-- Output: position, traits joined by |, number of cells, about how many differ, $most examples.
with laid_out as (
    select unnest(positions) as position, coalesce(unnest(list_select(cells, positions)), '') as raw
    from (select cells, '$positions'::integer[] as positions from $cells)
),

-- Numbers of one kind have the same traits, so one example stands for them all.
examples as (
    select position, count(*) as cells, approx_count_distinct(raw) as kinds, min(raw) as example,
        bool_or(suffix(raw, '0')) as has_last_zero,
        -- Two spellings of a fraction differ in their decimal places.
        min(strlen(raw) - strpos(raw, '.') - strpos(raw, ',')) as least_places,
        max(strlen(raw) - strpos(raw, '.') - strpos(raw, ',')) as most_places
    from laid_out
    group by position, case
        when $special then chr(1) || raw
        when regexp_full_match(raw, '-?[1-9]\d{0,17}') then if($is_long, '2', '1')
        when regexp_full_match(raw, '-?[1-9]\d{0,2}[.,]\d{3}') and not suffix(raw, '000')
            then if(contains(raw, '.'), '1.234', '1,234')
        when regexp_full_match(raw, '-?(0|[1-9]\d{0,8})[.,]\d{0,5}[1-9]\d*(e-\d\d?|e\+00)?')
            then if(contains(raw, '.'), '0.5', '0,5')
        else raw
    end
)

select position, concat_ws('|', $traits) as traits, sum(cells), sum(kinds), min(written, $most)
from (select *, example as raw, $tidy as written, $bound as cell, $bare as amount from examples)
group by position, traits
