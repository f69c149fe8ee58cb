-- For each of the $numbers of $table: its sum, how many are not zero, how many are missing,
-- its mean, its mean square, and its second largest size.
select (
    sum(columns(*)), count(nullif(columns(*), 0)), count(*) - count(columns(*)),
    avg(columns(*)), avg(columns(*) * columns(*)), max(abs(columns(*)), 2)[-1]
)
from (select $numbers from $table)
