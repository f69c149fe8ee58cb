-- sample/codes for Spark, which has other names for lists.
-- Placeholders: coded.
select id, sort_array(collect_list(code)) as codes, sum(floor(64 * ln(weight))) as log_weight
from ($coded) as coded
group by id
