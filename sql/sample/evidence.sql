-- How many independent rows each pattern stands for. Its repeats are natural if columns that are
-- independent would give about as many, or if its features also occur with another target.
-- Otherwise they are copies, and count as one.
-- Placeholders: drawn; codes; log_threshold (of log_weight, less ln n; below it, repeats are copies).
-- Output: as values, without numbers and texts; codes; independent.
select
    drawn.id, label, number_hash, text_hash, n, rate, weight, keys, target, moment, codes,
    case
        when n = 1 or log_weight / 64 - ln(n) >= $log_threshold or twins > 1 then n
        else 1
    end as independent
from $drawn as drawn
inner join (select features as shared, count(*) as twins from $drawn group by features) as twins
    on features = shared
inner join ($codes) as coded on drawn.id = coded.id
