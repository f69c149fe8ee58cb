-- For each possible key and each input: of some pairs of patterns that share the key's value, how
-- many also share the input's bin.
-- Placeholders: table (evidence); keys (position and value); order (of the patterns, the same on
-- every engine); pairs (how many for a key); codes (position and value); other_code.
-- Output: key, input, agreeing, pairs.
with keyed as (
    select id, number_hash, text_hash, label, $keys
    from $table
),

neighbours as (
    select
        position,
        id,
        lag(id) over (partition by position, value order by $order) as other,
        row_number() over (partition by position order by $order) as turn
    from keyed
    where value is not null
),

pairs as (
    select position as key, id, other
    from (
        select *, row_number() over (partition by position order by turn desc) as place
        from neighbours
        where other is not null
    ) as paired
    where place <= $pairs
),

compared as (
    select key, $codes, b.codes as other_codes
    from pairs
    inner join $table as a on pairs.id = a.id
    inner join $table as b on pairs.other = b.id
)

select
    key,
    position as input,
    cast(sum(case when value = $other_code then 1 else 0 end) as bigint) as agreeing,
    count(*) as pairs
from compared
group by key, position
