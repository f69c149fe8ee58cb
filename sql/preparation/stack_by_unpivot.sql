-- Several columns laid end to end, in one scan: the faster form for short or wide tables.
-- Placeholders: rows (labelled_rows); columns (each as its quoted feature number).
-- Output: feature, value (never NULL), label, frequency.
select cast(feature as integer) as feature, value, label, frequency
from ($rows) as side_by_side
unpivot (value for feature in ($columns))
