-- For each possible key and each input: of some pairs of patterns that share the key's value, how
-- many also share the input's bin.
-- Placeholders: table (evidence); keys (position and value); uniform (a seeded hash of a pattern);
-- pairs (how many for a key); codes (position and value); other_code.
-- Output: key, input, agreeing, pairs.
with ends as (
    select position, min_by(id, turn) as one, max_by(id, turn) as other, min(turn) as turn
    from (select id, turn, $keys from (select id, keys, $uniform as turn from $table) as t) as keyed
    where value is not null
    group by position, value
    having count(*) > 1
),

pairs as (
    select position as key, one, other
    from (select *, row_number() over (partition by position order by turn asc) as place from ends) as t
    where place <= $pairs
),

compared as (
    select key, $codes, other_codes
    from $table as a
    inner join (
        select key, one, codes as other_codes from $table as b inner join pairs on other = b.id
    ) as halves on one = a.id
)

select
    key,
    position as input,
    cast(sum(case when value = $other_code then 1 else 0 end) as bigint) as agreeing,
    count(*) as pairs
from compared
group by key, position
