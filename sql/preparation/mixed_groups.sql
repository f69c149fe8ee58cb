-- The rows of a work table whose group has more than one class. Splitting the other groups
-- further cannot change any count.
-- Placeholders: table; keys (aliased, of the groups); key_names; same_group (a join condition).
-- Output: as encode.
with mixed as (
    select $key_names
    from (select $keys, label from $table) as keyed
    group by $key_names
    having min(label) < max(label)
)

select encoded.*
from $table as encoded
inner join mixed on $same_group
