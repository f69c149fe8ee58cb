-- Every seeker beside every other point, with their rough distance.
-- The offset keeps a filter from moving into the join, where the distance takes twice as long.
-- Placeholders: seekers, others (queries); rough (over a and b); carried (more columns).
-- Output: seeker, other, rough, the carried columns.
select a.id as seeker, b.id as other, $rough as rough, $carried
from ($others) as b
cross join ($seekers) as a
offset 0
