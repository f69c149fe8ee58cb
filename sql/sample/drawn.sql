-- The rows that were drawn. The hint keeps Spark from shuffling the table.
-- Placeholders: table; drawn (draw); id; name (as in draw); has_label;
-- values (aliased).
-- Output: the values, rate.
select /*+ broadcast(drawn) */ $values, ${name}_rate as rate
from $table
inner join (select ${name}_id, ${name}_rate from $drawn) as drawn on $id = ${name}_id
where $has_label
