-- Each seeker's nearest scout of another class in each of a few squads. The k-th of these bounds
-- its neighbours almost as tightly as the k-th of all scouts, and is much cheaper to find.
-- Placeholders: pairs (with squad); nearest (aliased: one least distance for each labelling).
-- Output: seeker, the distances (NULL where a squad has no such scout).
select seeker, $nearest
from ($pairs) as pairs
group by seeker, squad
