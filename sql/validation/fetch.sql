-- Columns of the sample: the one query by which rows leave the engine.
-- Placeholders: values; sample.
select $values from $sample order by row_index asc
