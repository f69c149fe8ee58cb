-- The $count lowest and highest values of $rows (labelled_rows), each with its number of rows.
with counted as (select value, count(*) as n from ($rows) as targets group by value)
(select * from counted order by value asc limit $count)
union (select * from counted order by value desc limit $count)
