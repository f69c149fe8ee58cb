-- Some rows' gradients, with coarse bins packed into words.
-- Placeholders: residuals (a table); share (of its rows); scale (of the gradients); words (a list).
-- Output: node, g (a whole number), words.
select node, cast(floor($scale * w * r + 0.5e0) as double) as g, $words as words
from $residuals
where screened = 1 and turn < $share
