-- Poisson sampling of the patterns, with Horvitz-Thompson weights, joined to their values.
-- Placeholders: patterns; by_pattern, by_row (the stratum's rates); uniform (a seeded hash);
-- rows (labelled_rows with features, numbers, texts, keys, target and moment); id (from those).
-- Output: a pattern's columns and values, rate (its expected draws), weight.
with rated as (
    select *, greatest($by_pattern, n * $by_row) as rate
    from $patterns
),

drawn as (
    select *, mass / least(rate, 1) as weight
    from rated
    where rate >= 1 or $uniform < rate
)

select /*+ broadcast(drawn) */ drawn.*, numbers, texts, keys, target, moment
from (select *, $id as id from ($rows) as labelled) as identified
inner join drawn on identified.id = drawn.id
