-- A work table once for each subset of a batch, with the other columns masked out of its keys.
-- Placeholders: source (a work table or merged); masks (a row for each subset); mask_names;
-- keys (aliased: a word & its mask).
-- Output: subset, the keys, label, n.
select subset, $keys, label, n
from $source as encoded
cross join (values $masks) as masks (subset, $mask_names)
