-- The pairs of one labelling that only their exact distance can rule out.
-- Placeholders: turned; reach (among them); unbounded (beyond all); block; labelling (its number).
-- Output: labelling, seeker, other, k, weight.
select $labelling as labelling, turned.seeker, other, k$labelling as k, weight
from ($turned) as turned
inner join (
    select id, k$labelling, weight, coalesce(reach, $unbounded) as reach
    from $block as block
    left join ($reach) as reaches on id = seeker
) as seekers on turned.seeker = id and rough <= reach
