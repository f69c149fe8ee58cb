-- The rows of one user's group as one row, wherever they agree on a subset. They err alike, which
-- is no evidence for that subset.
-- Placeholders: masked (whose n is the group's number); keys (their names).
-- Output: subset, the keys, label.
select subset, $keys, sum(label) as label from ($masked) as masked group by subset, $keys, n
