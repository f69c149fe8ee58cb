-- One column of halves.sql: deals the units of each class out in turn, in the order of a hash.
-- Placeholders: hash (of unit); repeat.
row_number() over (order by label asc, $hash asc, unit asc) % 2 as part$repeat
