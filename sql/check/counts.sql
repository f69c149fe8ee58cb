-- Half of each row's Poisson deviance, by the model and by one rate for all these rows.
-- Placeholders: rows (a table with y, rate, companion (the exposure), mass, frequency and cluster).
-- Output: as in d2.sql and tenths.sql.
select
    mass, frequency, cluster, y as actual, expected, rate as risk,
    expected - y + case when y > 0 then y * ln(y / greatest(expected, 1e-200)) else 0 end as loss,
    plain - y + case when y > 0 then y * ln(y / plain) else 0 end as null_loss
from (
    select
        *,
        rate * companion as expected,
        companion * (select sum(mass * y) / sum(mass * companion) from $rows) as plain
    from $rows
)
