-- merit/added for Spark, which has no positional join.
select query_id, other_id, a.approx + b.approx as approx, $carried
from ($first) as a
inner join ($second) as b using (query_id, other_id)
