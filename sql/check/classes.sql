-- Each row's log loss, by the model and by the shares of the classes among these rows.
-- Placeholders: rows (a table, of scores.sql); class and share (those that are calibrated).
-- Output: as in d2.sql and tenths.sql.
select
    mass, frequency, cluster, cast(y = $class as double) as actual, $share as expected,
    $share as risk, loss, null_loss
from $rows
inner join (
    select y, ln(sum(sum(mass)) over () / sum(mass)) as null_loss from $rows group by y
) using (y)
