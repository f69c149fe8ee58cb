-- One column of halves.sql: deals the units of each stratum out in turn, in the order of a hash.
-- Placeholders: hash (of unit); repeat.
row_number() over (order by stratum asc, $hash asc, unit asc) % 2 as part$repeat
