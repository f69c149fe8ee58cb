-- The area under the ROC curve of one class against the rest. A tie counts half.
-- Placeholders: rows (a table with y and mass); class; share (its probability).
-- Output: the area; NULL unless the class and another occur.
select sum(hits * (upto - misses / 2)) / nullif(sum(hits) * sum(misses), 0)
from (
    select *, sum(misses) over (order by share asc rows unbounded preceding) as upto
    from (
        select
            $share as share,
            sum(if(y = $class, mass, 0)) as hits,
            sum(if(y = $class, 0, mass)) as misses
        from $rows
        group by share
    )
)
