-- The near pairs of one labelling, each starting at the point that seeks.
-- Placeholders: near; labelling (its number).
-- Output: seeker, other, rough.
select seeker, other, rough from $near where forward$labelling
union all
select other as seeker, seeker as other, rough from $near where backward$labelling
