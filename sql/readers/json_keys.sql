-- Lists the keys of the JSON objects in $file, in the order of their first appearance.
with objects as (
    select row_number() over () as number,
        if(json_type(json) = 'OBJECT', json_keys(json), error(left(json, 40) || ' is no object.')) as keys
    from read_json_objects($file, format = 'auto', hive_partitioning = false)
)

select key
from (select keys, min(number) as number from objects group by keys),
    unnest(keys) with ordinality as listed(key, position)
group by key
order by min([number, position])
