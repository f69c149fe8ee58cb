-- The rows that were drawn. The hint keeps Spark from shuffling the table.
-- Placeholders: table; drawn (draw, without stored); id; name (as in draw); has_label;
-- values (aliased).
-- Output: the values, rate, chance.
select /*+ broadcast(drawn) */ $values, ${name}_rate as rate, ${name}_chance as chance
from $table
inner join (select ${name}_id, ${name}_rate, ${name}_chance from $drawn) as drawn on $id = ${name}_id
where $has_label
