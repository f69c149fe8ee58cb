-- The near pairs, each starting at its query point.
-- Placeholders: near (a table); forward, backward (its tests, aliased as unlike0, unlike1, ...).
-- Output: query_id, other_id, approx, slack, the tests.
select query_id, other_id, approx, slack, $forward from $near
union all
select other_id as query_id, query_id as other_id, approx, slack, $backward from $near
