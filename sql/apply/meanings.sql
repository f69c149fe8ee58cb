-- What some labels spell, as text that casts back to it.
-- Placeholders: meaning (of points_key); labels (a relation, of place and points_key).
-- Output: the meanings, in the order of place; their type.
select list(cast(meaning as varchar) order by place asc), any_value(typeof(meaning))
from (select place, $meaning as meaning from $labels)
