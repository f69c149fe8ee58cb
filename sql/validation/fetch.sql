-- Columns of the sample: the one query by which rows leave the engine. Numbers and text are
-- fetched apart, so the rows are ordered by all their values.
-- Placeholders: values; sample; order.
select $values from $sample order by $order
