-- The near pairs of one labelling, each starting at the point that seeks.
-- Placeholders: near; labelling (its number).
-- Output: labelling, seeker, other, rough.
select $labelling as labelling, seeker, other, rough
from $near
where forward$labelling

union all

select $labelling as labelling, other as seeker, seeker as other, rough
from $near
where backward$labelling
