-- How many different values the $count lowest rows of $rows (labelled_rows) have, and the highest.
select count(distinct value)
from (select value from ($rows) as targets order by value asc limit $count) as lowest
union all
select count(distinct value)
from (select value from ($rows) as targets order by value desc limit $count) as highest
