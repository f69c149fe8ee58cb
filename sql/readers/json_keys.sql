-- Lists the keys of a file's JSON objects.
-- $file: the file.
-- Output: each key, in the order of first appearance.
with objects as (
    select
        row_number() over () as number,
        case json_type(json)
            when 'OBJECT' then json_keys(json)
            else error('The value ' || left(json, 40) || ' is no object.')
        end as keys
    from read_json_objects($file, format = 'auto', hive_partitioning = false)
),

key_lists as (
    select keys, min(number) as number from objects group by keys
)

select key
from (select number, unnest(keys) as key, generate_subscripts(keys, 1) as place from key_lists)
group by key
order by min([number, place])
