-- Each row's share of Cox's partial likelihood less its saturated value, by the model and by one
-- risk for all. The baseline hazard is Breslow's, of these rows.
-- Placeholders: rows (a table with y (the time), companion (1 for an event), prediction (the
-- relative hazard), mass, frequency and cluster).
-- Output: as in d2.sql and tenths.sql.
with steps as (
    select
        y,
        sum(mass * companion) / sum(sum(mass * prediction)) over later as hazard,
        sum(mass * companion) / sum(sum(mass)) over later as plain
    from $rows
    group by y
    window later as (order by y desc rows unbounded preceding)
),

summed as (
    select *, sum(hazard) over earlier as hazards, sum(plain) over earlier as plains
    from steps
    window earlier as (order by y asc rows unbounded preceding)
)

select
    mass, frequency, cluster, companion as actual, hazards * prediction as expected,
    prediction as risk,
    hazards * prediction - case when companion > 0 then 1 + ln(hazard * prediction) else 0 end
        as loss,
    plains - case when companion > 0 then 1 + ln(plain) else 0 end as null_loss
from $rows
inner join summed using (y)
