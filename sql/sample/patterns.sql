-- Equal rows merged into patterns. `id` and `features` are the engine's own hashes, good only for
-- telling rows apart; what is drawn follows from the two hashes that every engine agrees on.
-- Placeholders: rows (labelled_rows with the columns below, target and frequency); id.
-- Output: id, label, features, number_hash, text_hash, rare (0 or 1), n, mass, stored.
select
    id,
    label,
    min(features) as features,
    min(number_hash) as number_hash,
    min(text_hash) as text_hash,
    min(rare) as rare,
    cast(sum(frequency) as bigint) as n,
    cast(sum(mass) as double) as mass,
    count(*) as stored
from (select *, $id as id from ($rows) as labelled) as identified
group by id, label
