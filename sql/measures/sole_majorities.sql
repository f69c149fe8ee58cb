-- Each group of rows that match in all columns, with its largest class. Ties are left out.
-- Placeholders: table; words; weight (of a row, by label).
-- Output: the words, label.
with ranked as (
    select
        $words,
        label,
        rank() over (partition by $words order by n * $weight desc) as place
    from $table
)

select $words, min(label) as label
from ranked
where place = 1
group by $words
having count(*) = 1
