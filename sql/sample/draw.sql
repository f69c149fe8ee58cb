-- Poisson sampling of the patterns, with Horvitz-Thompson weights.
-- Placeholders: patterns; by_pattern, by_row (the stratum's rates); uniform (a seeded hash).
-- Output: as patterns, rate (its expected draws), weight.
select *, mass / least(rate, 1) as weight
from (select *, greatest($by_pattern, n * $by_row) as rate from $patterns) as rated
where rate >= 1 or $uniform < rate
