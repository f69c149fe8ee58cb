-- The $aggregates of $rows (labelled_rows) for each label, in their order.
select $aggregates from ($rows) as labelled group by label order by label asc
