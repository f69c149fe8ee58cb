-- Finds the rows labelled as totals, or else an unlabelled last row, and tests their sums.
-- $table: a typed table; $texts, $numbers: some of its columns of each kind.
-- Output, if there are such rows: their numbers, a label, whether they surely are totals.
with numbered as not materialized (
    select row_number() over () as number, *
    from (select coalesce($texts) as label, [$numbers]::double[] as numbers from $table)
),

suspects as (
    select *, number = (select count(*) from $table) as is_last
    from numbered
    where regexp_full_match(label, '(?i)((sub-?|.+ )?totals?( .+)?|summ?e?|gesamt|totale):?')
        or (is_last and label is null)
    qualify rank() over (order by label is null) = 1
),

sums as (
    select
        count(*) filter (is_suspect) = count(value) filter (is_suspect) as is_filled,
        count(*) filter (not is_suspect) = count(value) filter (not is_suspect) as is_complete,
        -- Subtotals with a grand total count each row twice. Totals are often rounded.
        sum(value) filter (is_suspect) / nullif(sum(value) filter (not is_suspect), 0) as times,
        (abs(times - 1) < 1e-3 or abs(times - 2) < 1e-3 and count(*) filter (is_suspect) > 2)
            and count(*) filter (value <> 0) >= 4 * count(*) filter (is_suspect) as adds_up
    from (
        select number in (select number from suspects) as is_suspect,
            unnest(numbers) as value, generate_subscripts(numbers, 1) as position
        from numbered
    )
    group by position
)

select list(number order by number), min(label) as example, case
    when example is null then (select bool_and(adds_up is true) from sums where is_filled)
    else (select bool_or(adds_up) from sums)
        or bool_and(is_last) and (select bool_or(is_complete and not is_filled) from sums)
end is true as is_sure
from suspects
having is_sure or count(label) = 1 and bool_and(is_last)
