-- Each row's squared error, by the model and by the mean of these rows.
-- Placeholders: rows (a table with y, prediction, mass, frequency and cluster).
-- Output: as in d2.sql and tenths.sql.
select
    mass, frequency, cluster, y as actual, prediction as expected, prediction as risk,
    pow(y - prediction, 2) as loss,
    pow(y - (select if(min(y) = max(y), min(y), sum(mass * y) / sum(mass)) from $rows), 2)
        as null_loss
from $rows
