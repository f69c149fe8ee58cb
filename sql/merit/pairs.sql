-- Every seeker beside every other point, with their rough distance.
-- The offset keeps a filter from moving into the join, where the distance takes twice as long.
-- Placeholders: seekers, others (queries); gaps, carried (aliased, over a and b); rough (from the
-- gaps); names (of the carried columns).
-- Output: seeker, other, rough, the carried columns.
select seeker, other, $rough as rough, $names
from (
    select a.id as seeker, b.id as other, $gaps, $carried
    from ($others) as b
    cross join ($seekers) as a
) as gaps
offset 0
