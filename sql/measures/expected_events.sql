-- Gives each row the events expected of it if all rows had one risk: the Nelson-Aalen estimate of
-- the cumulative hazard at its time. A row that is censored at an event's time is still at risk.
-- Placeholders: rows (labelled_rows with mass, duration and number, which is 1 for an event).
-- Output: the columns of the rows, and exposure.
with labelled as ($rows),

steps as (
    select
        duration,
        sum(cast(mass as double) * number) / sum(sum(cast(mass as double))) over (
            order by duration desc rows unbounded preceding
        ) as hazard
    from labelled
    group by duration
),

expected as (
    select duration, sum(hazard) over (order by duration asc rows unbounded preceding) as exposure
    from steps
)

select labelled.*, expected.exposure
from labelled
inner join expected on labelled.duration = expected.duration
