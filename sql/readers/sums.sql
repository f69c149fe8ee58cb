-- For each of the $numbers of $table: its sum, how many are not zero, and how many are missing.
select (sum(columns(*)), count(nullif(columns(*), 0)), count(*) - count(columns(*)))
from (select $numbers from $table)
